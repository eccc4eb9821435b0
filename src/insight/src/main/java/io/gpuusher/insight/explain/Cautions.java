package io.gpuusher.insight.explain;

import io.gpuusher.core.filter.WrongFlavor;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.text.Text;
import io.gpuusher.insight.report.UnattendedPods;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds the problems that can keep a pod from running but appear in no node's verdict, such as a
 * missing RuntimeClass or a scheduling gate. {@link Explainer} adds them to its reports.
 */
final class Cautions {
  private Cautions() {}

  /**
   * Returns a message if the pod names a RuntimeClass that is neither in the cluster nor among the
   * {@code comingClasses}, which the pod's manifest creates.
   */
  static Optional<String> missingClass(Pod pod, Fleet fleet, List<String> comingClasses) {
    return Optional.of(pod.spec().runtimeClassName())
        .filter(
            name ->
                !name.isEmpty()
                    && !fleet.cluster().runtimeClasses().containsKey(name)
                    && !comingClasses.contains(name))
        .map(name -> "there is no RuntimeClass " + Text.quote(name));
  }

  static Stream<String> missingClaims(Pod pod) {
    return pod.spec().claims().stream()
        .filter(it -> it.found() == null && !it.name().isEmpty())
        .map(it -> "neither the files nor the cluster have the " + it.describe());
  }

  static List<String> ofExisting(TrackedPod tracked, Fleet fleet, Instant now) {
    Pod pod = tracked.pod();
    List<String> cautions = of(pod, fleet);
    if (!tracked.mutated() && !pod.isMirror()) {
      cautions.add(
          "this pod was created without the webhook, so create it again to have it patched");
    }
    WrongFlavor.of(tracked, fleet)
        .ifPresent(it -> cautions.add(it.message() + "; fix: " + it.fix()));
    if (pod.status().finished()) {
      cautions.add("the pod has ended, and holds no GPUs");
    }
    PodStatus.Scheduled scheduled = pod.status().scheduled();
    if (pod.isWaiting() && scheduled != null && scheduled.reason().equals("SchedulingGated")) {
      cautions.add("no scheduler will look at the pod until its scheduling gates are removed");
    }
    if (UnattendedPods.isUnattended(pod, now)) {
      cautions.add(
          "no scheduler has looked at the pod: check that "
              + Text.plain(pod.spec().scheduler(), 253)
              + " is running");
    }
    return cautions;
  }

  static List<String> of(Pod pod, Fleet fleet) {
    List<String> cautions = new ArrayList<>();
    if (pod.isBound() && fleet.node(pod.spec().nodeName()).isEmpty()) {
      cautions.add("there is no node " + Text.plain(pod.spec().nodeName(), 253));
    }
    if (!pod.isBound() && pod.spec().constraints().dependsOnOtherPods()) {
      cautions.add(
          "explain does not check the pod's affinity to other pods or its topology spread, which may rule out more nodes");
    }
    return cautions;
  }
}
