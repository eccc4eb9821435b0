package io.gpuusher.cluster.decode;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Pod;
import java.util.Optional;

/**
 * Attaches its needs to an existing pod. They come from the webhook's needs record, or are inferred
 * again if the pod has no valid record. This class is thread-safe.
 */
public final class PodTracker {
  private static final int REMEMBERED_CHARACTERS = 512 * 1024;

  private final NeedsResolver resolver;
  private final LoadingCache<String, Optional<Needs>> records =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(REMEMBERED_CHARACTERS)
          .<String, Optional<Needs>>weigher((text, needs) -> text.length() + 64)
          .build(NeedsJson::recorded);

  public PodTracker(NeedsResolver resolver) {
    this.resolver = resolver;
  }

  public TrackedPod track(Pod pod, ClusterFacts cluster) {
    Mode namespaceMode = cluster.modeLabelOf(pod.namespace()).modeUnder(resolver.clusterMode());
    String annotation = pod.annotations().get(NeedsJson.ANNOTATION);
    Optional<Needs> recorded = annotation == null ? Optional.empty() : records.get(annotation);
    Needs needs =
        recorded
            .map(known -> resolver.recall(pod, known, namespaceMode))
            .orElseGet(() -> resolver.resolve(pod, namespaceMode, cluster.historyOf(pod)).needs());
    return new TrackedPod(
        pod,
        SharedValues.of(needs),
        recorded.isPresent() || pod.labels().containsKey(NeedsJson.OMITTED_LABEL));
  }
}
