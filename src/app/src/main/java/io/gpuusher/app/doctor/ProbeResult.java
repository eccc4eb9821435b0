package io.gpuusher.app.doctor;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Symptom;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The result of probing one node, derived from the status of the probe's pod.
 *
 * @param layer the part of the GPU stack that is broken, such as the driver; empty unless the probe
 *     failed
 */
public record ProbeResult(String node, Outcome outcome, String layer, String message, String fix) {
  public enum Outcome {
    PASSED,
    FAILED,
    SKIPPED,
    /** The probe's pod did not get far enough to show whether the GPU works. */
    UNKNOWN
  }

  private static final int MAX_MESSAGE = 300;

  /** The exit statuses of {@code probe.py}. */
  private static final int NO_LIBCUDA = 10;

  private static final int CALL_FAILED = 11;
  private static final int WRONG_COUNT = 12;

  private static final String RUNTIME = "container runtime";
  private static final String TOOLKIT = "container toolkit";

  static ProbeResult of(String node, Outcome outcome, String message) {
    return new ProbeResult(node, outcome, "", Text.plain(message, MAX_MESSAGE), "");
  }

  static ProbeResult noSandbox(String node, Cause cause) {
    return new ProbeResult(node, Outcome.FAILED, RUNTIME, cause.what(), cause.fix());
  }

  /** Interprets the status of the probe's pod. Returns empty while the pod may still succeed. */
  static Optional<ProbeResult> read(String node, Field status) {
    Field state = stateOf(status);
    Field end = state.get("terminated");
    if (status.get("phase").text().equals("Succeeded")) {
      return Optional.of(
          of(
              node,
              Outcome.PASSED,
              "the container started, loaded libcuda, saw its one GPU and opened it"));
    }
    if (status.get("reason").text().equals("UnexpectedAdmissionError")) {
      return failed(
          node, "device plugin", status.get("message"), "see the device plugin's log on the node");
    }
    if (state.get("waiting").get("reason").text().equals("CreateContainerError")) {
      return failed(
          node,
          RUNTIME,
          state.get("waiting").get("message"),
          "see the container runtime's log on the node");
    }
    if (!status.get("phase").text().equals("Failed")) {
      return Optional.empty();
    }
    Field message = end.get("message");
    if (end.get("reason").text().equals("StartError") && !message.text().contains("exec: \"")) {
      return failed(node, RUNTIME, message, "see the container runtime's log on the node");
    }
    return switch ((int) end.get("exitCode").integer(0)) {
      case NO_LIBCUDA -> failed(node, TOOLKIT, message, "check the node's container toolkit");
      case CALL_FAILED -> failed(node, "driver", message, "see nvidia-smi and dmesg on the node");
      case WRONG_COUNT ->
          failed(
              node,
              TOOLKIT,
              message,
              "check that the toolkit and the device plugin use the same device list strategy");
      default -> Optional.of(unfinished(node, status));
    };
  }

  /**
   * Returns an unknown result with the reason that Kubernetes gives, such as a failed image pull.
   */
  static ProbeResult unfinished(String node, Field status) {
    Field state = stateOf(status);
    String why =
        Stream.concat(
                Stream.of(status, state.get("waiting"), state.get("terminated")),
                status.get("conditions").items().stream())
            .map(it -> (it.get("reason").text() + " " + it.get("message").text()).strip())
            .filter(it -> !it.isEmpty())
            .findFirst()
            .orElse("no kubelet has reported on it");
    return of(node, Outcome.UNKNOWN, "the probe did not run to its end: " + why);
  }

  private static Field stateOf(Field status) {
    return status.get("containerStatuses").items().stream()
        .filter(it -> it.get("name").text().equals("probe"))
        .findFirst()
        .orElse(Field.root(Json.object()))
        .get("state");
  }

  private static Optional<ProbeResult> failed(
      String node, String layer, Field message, String otherwise) {
    String text = message.text().strip();
    Optional<Cause> cause = Symptom.in(text).map(Symptom::cause);
    return Optional.of(
        new ProbeResult(
            node,
            Outcome.FAILED,
            layer,
            Text.plain(text.replace('\n', ' '), MAX_MESSAGE),
            cause.map(Cause::fix).orElse(otherwise)));
  }
}
