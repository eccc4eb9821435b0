package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;

/** Words the doctor's finding {@code GpuIdle}, once for each reason for which GPUs are idle. */
final class IdleFindings {
  private static final Comparator<IdleGpus> WORST_FIRST =
      Comparator.comparingLong((IdleGpus idle) -> -idle.gpus())
          .thenComparing(IdleGpus::since, Comparator.nullsLast(Comparator.naturalOrder()))
          .thenComparing(IdleGpus::holder);

  private IdleFindings() {}

  static void check(Fleet fleet, Instant now, FindingCollector findings) {
    IdleGpus.in(fleet, now).stream()
        .sorted(WORST_FIRST)
        .collect(Collectors.groupingBy(IdleGpus::reason))
        .forEach((reason, idle) -> findings.add(finding(reason, idle, now)));
  }

  private static Finding finding(IdleGpus.Reason reason, List<IdleGpus> idle, Instant now) {
    long gpus = idle.stream().mapToLong(IdleGpus::gpus).sum();
    String held = Phrases.count(gpus, "GPU") + (gpus == 1 ? " is held by " : " are held by ");
    String pods = Phrases.count(idle.size(), "pod");
    String message =
        switch (reason) {
          case NO_WORK -> held + pods + ", and did no work in the last hour";
          case CRASHING -> held + pods + " that cannot stay running";
          case NO_POD -> held + Phrases.count(idle.size(), "ResourceClaim") + " that no pod uses";
        };
    String fix =
        switch (reason) {
          case NO_WORK ->
              "ask the owners to stop the pods, or to request only the GPUs that they use";
          case CRASHING ->
              "see usher explain for the cause, or scale the workload to zero until it is repaired";
          case NO_POD -> "delete the claims, or start the pods that they are meant for";
        };
    return Finding.of(
            Code.GPU_IDLE,
            Severity.NOTE,
            message,
            fix,
            idle.stream().map(IdleGpus::holder).toList())
        .because(idle.stream().map(it -> detail(it, now)).toList());
  }

  private static String detail(IdleGpus idle, Instant now) {
    String where = idle.holder() + ": " + Phrases.count(idle.gpus(), "GPU") + " on " + idle.node();
    return idle.since() == null
        ? where
        : where
            + ", idle for "
            + Phrases.count(Duration.between(idle.since(), now).toHours(), "hour");
  }
}
