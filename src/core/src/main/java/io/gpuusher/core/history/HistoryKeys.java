package io.gpuusher.core.history;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Digest;
import io.gpuusher.core.workload.image.ImageRef;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Computes the short digests that identify a workload and a container in the history. */
final class HistoryKeys {
  /**
   * Keys are compared only within one namespace, so 48 bits are plenty and keep the store small.
   */
  private static final int LENGTH = 12;

  /**
   * A CronJob names each Job after itself and the scheduled time in minutes since 1970. That number
   * has been above 26 million since 2019, which distinguishes it from a date such as 20270102.
   */
  private static final Pattern JOB_OF_CRON_JOB = Pattern.compile("(.+)-(?:2[6-9]|[3-9]\\d)\\d{6}");

  private HistoryKeys() {}

  /**
   * Returns a key that is equal for all pods of one Deployment, StatefulSet or CronJob, and for its
   * pod template. Other pods count as one workload if their GPU containers have the same image
   * repositories and commands.
   */
  static String workloadOf(Pod pod) {
    return shortened(Digest.of(longLivedOwner(pod).orElseGet(() -> programs(pod))));
  }

  /**
   * Returns a key that is equal for containers with the same image, command, arguments, variables
   * and GPU requests.
   */
  static String containerOf(Container container) {
    return shortened(container.digest());
  }

  private static Optional<List<String>> longLivedOwner(Pod pod) {
    Pod.Owner owner = pod.owner();
    if (owner == null) {
      return Optional.empty();
    }
    String name = owner.name();
    return switch (owner.kind()) {
      case "Deployment", "StatefulSet", "CronJob" -> Optional.of(List.of(owner.kind(), name));
      case "ReplicaSet" ->
          Optional.ofNullable(pod.labels().get("pod-template-hash"))
              .filter(hash -> name.endsWith("-" + hash))
              .map(hash -> List.of("Deployment", name.substring(0, name.lastIndexOf("-" + hash))));
      case "Job" ->
          Optional.of(JOB_OF_CRON_JOB.matcher(name))
              .filter(Matcher::matches)
              .map(match -> List.of("CronJob", match.group(1)));
      default -> Optional.empty();
    };
  }

  private static List<String> programs(Pod pod) {
    List<String> parts = new ArrayList<>();
    for (Container container : pod.spec().gpuContainers()) {
      parts.add(
          ImageRef.parse(container.image())
              .map(image -> image.registry() + "/" + image.repository())
              .orElse(container.image()));
      parts.add(container.commandDigest());
    }
    return parts;
  }

  private static String shortened(String digest) {
    return digest.substring(0, Math.min(LENGTH, digest.length()));
  }
}
