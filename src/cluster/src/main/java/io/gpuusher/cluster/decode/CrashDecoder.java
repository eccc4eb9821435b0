package io.gpuusher.cluster.decode;

import io.gpuusher.core.failure.Crash;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds in the container statuses of a GPU pod the container that keeps the pod from running, for
 * {@link GpuContainersDecoder}.
 */
final class CrashDecoder {
  /** The reasons for which a container waits in the normal course of starting. */
  private static final Set<String> STARTING = Set.of("", "ContainerCreating", "PodInitializing");

  private static final String BACK_OFF = "CrashLoopBackOff";
  private static final int MAX_NAME = 63;

  private CrashDecoder() {}

  /** Returns the crash of a container that is down now, or else of one that was restarted. */
  static @Nullable Crash decode(List<Field> containers, List<Field> withGpus) {
    return containers.stream()
        .flatMap(container -> crashOf(container, withGpus).stream())
        .min(
            Comparator.comparing(
                Crash::recoversAt, Comparator.nullsFirst(Comparator.<Instant>reverseOrder())))
        .orElse(null);
  }

  private static Optional<Crash> crashOf(Field container, List<Field> withGpus) {
    Field state = container.get("state");
    Field exit =
        (state.get("terminated").isPresent() ? state : container.get("lastState"))
            .get("terminated");
    String waiting = state.get("waiting").get("reason").text();
    // A container that exits with 0 loops too, if the pod's restart policy is Always.
    if (STARTING.contains(waiting) && exit.get("exitCode").integer(0) == 0) {
      return Optional.empty();
    }
    boolean cannotStart = !STARTING.contains(waiting) && !waiting.equals(BACK_OFF);
    String name = container.get("name").text();
    Instant restarted = state.get("running").get("startedAt").instant();
    Duration ran = GpuContainersDecoder.lengthOfRun(exit);
    return Optional.of(
        new Crash(
            Text.plain(name, MAX_NAME),
            Text.plain(
                cannotStart || !exit.isPresent() ? waiting : exit.get("reason").text(), MAX_NAME),
            cannotStart || !exit.isPresent() ? null : Long.valueOf(exit.get("exitCode").integer(0)),
            container.get("restartCount").integer(0),
            exit.get("finishedAt").instant(),
            ran,
            restarted == null ? null : Crash.recovery(restarted, ran),
            withGpus.stream()
                .filter(other -> !other.get("name").text().equals(name))
                .noneMatch(other -> other.get("state").get("running").isPresent())));
  }
}
