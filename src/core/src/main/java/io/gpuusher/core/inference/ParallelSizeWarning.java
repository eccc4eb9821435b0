package io.gpuusher.core.inference;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Warns when a server's tensor parallel size exceeds the number of GPUs that its container
 * requests. Such a pod fails on every node, so this is a warning for the author and not a need.
 */
final class ParallelSizeWarning {
  /**
   * Matches the owner kinds and label keys of controllers that spread one server over several pods.
   */
  private static final Pattern SPANS_PODS =
      Pattern.compile(
          "(?i)leaderworkerset|ray\\.io|^Ray|jobset|grove\\.io|dynamo|^MPIJob|kubeflow|^Workspace|kaito");

  private ParallelSizeWarning() {}

  static Optional<String> of(Pod pod, ContainerInfo container) {
    Engine engine = container.engine();
    if (engine == null
        || engine.kind() != Engine.Kind.FAILS
        || container.flag(Flag.TENSOR).isEmpty()) {
      return Optional.empty();
    }
    return container
        .flag(Flag.TENSOR)
        .filter(
            size ->
                size.matches("\\d{1,4}")
                    && Long.parseLong(size) > container.mostGpus()
                    && !maySpanPods(pod, container))
        .map(
            size ->
                "the tensor parallel size is %s, but the container has %s; request %s, or lower that size"
                    .formatted(
                        size,
                        Phrases.count(container.mostGpus(), "GPU"),
                        Phrases.count(Long.parseLong(size), "GPU")));
  }

  private static boolean maySpanPods(Pod pod, ContainerInfo container) {
    return container.flag(Flag.MULTI_NODE).filter(it -> !it.equals("mp")).isPresent()
        || container.flag(Flag.NODES).filter(it -> !it.equals("1")).isPresent()
        || container.flag(Flag.HIDDEN).isPresent()
        || Stream.concat(
                pod.labels().keySet().stream(), Stream.ofNullable(pod.owner()).map(Pod.Owner::kind))
            .anyMatch(SPANS_PODS.asPredicate());
  }
}
