package io.gpuusher.insight.doctor;

import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.inference.ImageRule;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.inference.Resolution;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.workload.image.ImageRef;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** What {@code enforce} would say of existing pods under today's settings. For one thread. */
final class EnforcePreview {

  /** All of a pod that its needs depend on. */
  private record Shape(
      List<Container> containers,
      Map<String, String> annotations,
      NodeConstraints constraints,
      PodHistory history) {}

  private final NeedsResolver resolver;
  private final Function<Pod, PodHistory> histories;
  private final Map<Shape, Resolution> resolutions = new HashMap<>();
  private final NodeFilter filter = new NodeFilter();
  private final Map<GpuFacts, GpuFacts> inService = new HashMap<>();

  EnforcePreview(NeedsResolver resolver, Function<Pod, PodHistory> histories) {
    this.histories = histories;
    this.resolver = resolver;
  }

  /** The same, with one more image rule before all others. */
  EnforcePreview with(ImageRule rule) {
    return new EnforcePreview(
        new NeedsResolver(
            resolver.clusterMode(),
            resolver.compatibility(),
            Stream.concat(Stream.of(rule), resolver.rules().stream()).toList(),
            resolver.images(),
            resolver.models()),
        histories);
  }

  /** Whether its own annotation keeps a pod out of the rules, whatever the cluster's mode. */
  boolean optsOut(Pod pod) {
    return pod.isMirror() || !resolve(pod).needs().enforced();
  }

  List<String> errors(Pod pod) {
    return resolve(pod).errors();
  }

  /** What the webhook read from a ConfigMap counts, and so does an image that we cannot read. */
  Needs needs(TrackedPod tracked) {
    Needs fresh = resolve(tracked.pod()).needs();
    List<Need> recalled =
        tracked.needs().all().stream()
            .filter(
                need ->
                    need.source().kind() == Source.Kind.CONFIGMAP
                        || (need.source().kind() == Source.Kind.IMAGE
                            && isUnread(need, tracked.pod())))
            .filter(need -> fresh.all().stream().noneMatch(it -> outranks(it, need)))
            .toList();
    if (recalled.isEmpty()) {
      return fresh;
    }
    Stream<Need> kept =
        fresh.all().stream().filter(need -> recalled.stream().noneMatch(it -> outranks(it, need)));
    return new Needs(
        Stream.concat(kept, recalled.stream()).toList(),
        fresh.mode(),
        fresh.group(),
        fresh.ranWellOn());
  }

  /** For the pod's needs alone, and not for what is wrong with the node whichever pod comes. */
  List<Reason> refusals(TrackedPod tracked, GpuFacts facts) {
    return filter
        .checkFacts(
            new PodRequirements(needs(tracked), tracked.pod().demand(), ""),
            inService.computeIfAbsent(facts, GpuFacts::inService))
        .objections();
  }

  private boolean isUnread(Need need, Pod pod) {
    return pod.spec().gpuContainers().stream()
        .map(Container::image)
        .filter(image -> need.source().equals(new Source(Source.Kind.IMAGE, image)))
        .anyMatch(image -> ImageRef.parse(image).flatMap(resolver.images()::known).isEmpty());
  }

  private static boolean outranks(Need need, Need other) {
    return need.kind() == other.kind() && need.source().kind().compareTo(other.source().kind()) < 0;
  }

  private Resolution resolve(Pod pod) {
    Map<String, String> annotations = new HashMap<>(pod.annotations());
    annotations.keySet().removeIf(key -> !Declaration.isOurs(key));
    return resolutions.computeIfAbsent(
        new Shape(
            pod.spec().gpuContainers(),
            annotations,
            pod.spec().constraints(),
            histories.apply(pod)),
        shape -> resolver.resolve(pod, Mode.ENFORCE, shape.history()));
  }
}
