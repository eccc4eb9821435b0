package io.gpuusher.cluster.decode;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Failure;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decodes from a pod's status whether its GPU containers have failed or are running well. Error
 * messages are matched against the known symptoms here, so that snapshots need not keep their text.
 */
final class GpuContainersDecoder {
  private static final Set<String> START_ERRORS =
      Set.of("StartError", "ContainerCannotRun", "CreateContainerError", "RunContainerError");
  private static final Set<String> NOT_CREATED = Set.of("ContainerCreating", "PodInitializing");

  /**
   * The exit codes of SIGKILL and SIGTERM. Such a container was stopped from outside, so an error
   * in its log is not why it ended.
   */
  private static final Set<Long> KILLED = Set.of(137L, 143L);

  private GpuContainersDecoder() {}

  static GpuContainers decode(Field status, PodSpec spec) {
    if (spec.containers().isEmpty() || spec.nodeName().isEmpty()) {
      return GpuContainers.NONE;
    }
    List<String> names =
        spec.containers().stream()
            .filter(it -> !it.digest().isEmpty())
            .map(Container::name)
            .toList();
    if (!names.isEmpty() && status.get("reason").text().equals("UnexpectedAdmissionError")) {
      Symptom symptom = Symptom.in(status.get("message").text()).orElse(null);
      return new GpuContainers(
          Failure.beforeStart(names.get(0), Failure.Origin.KUBELET, symptom),
          List.of(),
          false,
          recorded(status),
          null);
    }
    List<Field> all =
        Stream.of("initContainerStatuses", "containerStatuses")
            .flatMap(key -> status.get(key).items().stream())
            .toList();
    List<Field> withGpus =
        all.stream().filter(it -> names.contains(it.get("name").text())).toList();
    return new GpuContainers(
        withGpus.stream().flatMap(it -> failure(it).stream()).findFirst().orElse(null),
        withGpus.stream().flatMap(it -> run(it, status).stream()).toList(),
        !all.isEmpty()
            && all.stream()
                .allMatch(
                    it ->
                        NOT_CREATED.contains(it.get("state").get("waiting").get("reason").text())
                            && it.get("restartCount").integer(0) == 0),
        recorded(status),
        CrashDecoder.decode(all, withGpus));
  }

  private static GpuContainers.@Nullable Recorded recorded(Field status) {
    return status.get("conditions").items().stream()
        .filter(it -> it.get("type").text().equals(GpuContainers.CONDITION))
        .flatMap(
            it ->
                Cause.named(it.get("reason").text())
                    .map(
                        cause ->
                            new GpuContainers.Recorded(
                                cause,
                                Text.plain(it.get("message").text(), 63),
                                it.get("lastTransitionTime").instant()))
                    .stream())
        .findFirst()
        .orElse(null);
  }

  private static Optional<Failure> failure(Field container) {
    String name = container.get("name").text();
    Field waiting = container.get("state").get("waiting");
    if (START_ERRORS.contains(waiting.get("reason").text())) {
      return Optional.of(
          Failure.beforeStart(
              name,
              Failure.Origin.RUNTIME,
              Symptom.in(waiting.get("message").text()).orElse(null)));
    }
    boolean previous = !container.get("state").get("terminated").isPresent();
    Field end = container.get(previous ? "lastState" : "state").get("terminated");
    long exitCode = end.get("exitCode").integer(0);
    String reason = end.get("reason").text();
    // None of these is a GPU failure. "OOMKilled" is about the host's memory, and the reason is
    // "Unknown" for a container that was running when its node rebooted.
    if (exitCode == 0
        || KILLED.contains(exitCode)
        || reason.equals("OOMKilled")
        || reason.equals("Unknown")) {
      return Optional.empty();
    }
    return Optional.of(
        new Failure(
            name,
            START_ERRORS.contains(reason) ? Failure.Origin.RUNTIME : Failure.Origin.CONTAINER,
            Symptom.in(end.get("message").text()).orElse(null),
            previous,
            end.get("finishedAt").instant(),
            lengthOfRun(end),
            imageId(container)));
  }

  /** Returns how long a terminated container ran, or zero if it never started. */
  static Duration lengthOfRun(Field terminated) {
    Instant started = terminated.get("startedAt").instant();
    Instant ended = terminated.get("finishedAt").instant();
    return started != null
            && ended != null
            && started.isAfter(Instant.EPOCH)
            && ended.isAfter(started)
        ? Duration.between(started, ended)
        : Duration.ZERO;
  }

  private static Optional<GpuContainers.Run> run(Field container, Field status) {
    Field end = container.get("state").get("terminated");
    boolean succeeded = end.isPresent() && end.get("exitCode").integer(0) == 0;
    Instant started =
        (succeeded ? end : container.get("state").get("running")).get("startedAt").instant();
    return started != null && (succeeded || container.get("ready").bool(false))
        ? Optional.of(
            new GpuContainers.Run(
                SharedValues.of(container.get("name").text()),
                started,
                readySince(status, started),
                succeeded,
                imageId(container)))
        : Optional.empty();
  }

  /**
   * Returns when the container became ready. A container's status does not record that, so the time
   * of the pod's Ready condition is used.
   */
  private static Instant readySince(Field status, Instant started) {
    return status.get("conditions").items().stream()
        .filter(it -> it.get("type").text().equals("Ready"))
        .filter(it -> it.get("status").text().equals("True"))
        .flatMap(it -> Stream.ofNullable(it.get("lastTransitionTime").instant()))
        .filter(started::isBefore)
        .findFirst()
        .orElse(started);
  }

  /**
   * Returns the image's bare digest, because container runtimes put different prefixes before it.
   */
  private static String imageId(Field container) {
    String id = container.get("imageID").text();
    return SharedValues.of(Text.plain(id.substring(id.lastIndexOf(':') + 1), 64));
  }
}
