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

/**
 * Tells the doctor's checks how enforce mode would judge existing pods under the current settings.
 * The needs are resolved again, because the settings may have changed since a pod was admitted. An
 * instance caches its results and is not thread-safe.
 */
final class EnforcePreview {

  /** The cache key: everything about a pod that its needs depend on. */
  private record NeedsKey(
      List<Container> containers,
      Map<String, String> annotations,
      NodeConstraints constraints,
      PodHistory history) {}

  private final NeedsResolver resolver;
  private final Function<Pod, PodHistory> histories;
  private final Map<NeedsKey, Resolution> resolutions = new HashMap<>();
  private final NodeFilter filter = new NodeFilter();
  private final Map<GpuFacts, GpuFacts> inService = new HashMap<>();

  EnforcePreview(NeedsResolver resolver, Function<Pod, PodHistory> histories) {
    this.histories = histories;
    this.resolver = resolver;
  }

  /** Returns a preview in which {@code rule} comes before all configured image rules. */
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

  /**
   * Returns whether the pod is exempt even in enforce mode, because it is a mirror pod or its own
   * annotation sets another mode.
   */
  boolean optsOut(Pod pod) {
    return pod.isMirror() || !resolve(pod).needs().enforced();
  }

  List<String> errors(Pod pod) {
    return resolve(pod).errors();
  }

  /**
   * Returns the pod's needs under the current settings. Needs that the webhook recorded from a
   * ConfigMap, or from an image that this process cannot read, are kept unless a more trusted
   * source overrides them.
   */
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

  /**
   * Returns the reasons for which these GPUs do not meet the pod's needs. Faults that close the
   * node to every pod are left out, because {@link NodeHealth} reports them.
   */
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

  boolean isSizedByPeak(Pod pod) {
    return resolver.isSizedByPeak(pod);
  }

  Resolution resolve(Pod pod) {
    Map<String, String> annotations = new HashMap<>(pod.annotations());
    annotations.keySet().removeIf(key -> !Declaration.isOurs(key));
    return resolutions.computeIfAbsent(
        new NeedsKey(
            pod.spec().gpuContainers(),
            annotations,
            pod.spec().constraints(),
            histories.apply(pod)),
        shape -> resolver.resolve(pod, Mode.ENFORCE, shape.history()));
  }
}
