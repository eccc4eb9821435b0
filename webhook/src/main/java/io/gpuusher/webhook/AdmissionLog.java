package io.gpuusher.webhook;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Logs one line for each pod or pod template that admission decides on, when {@code
 * USHER_LOG_LEVEL} is {@code debug}. At any other level no text is built.
 */
final class AdmissionLog {
  private static final Logger LOG = LoggerFactory.getLogger(AdmissionLog.class);
  private static final int MAX_NAME = 320;
  private static final int MAX_TEXT = 1000;

  private AdmissionLog() {}

  /** Logs the decision, and returns it. */
  static Decision logged(Pod pod, Decision decision) {
    if (!LOG.isDebugEnabled()) {
      return decision;
    }
    // A pod with generateName has no name yet, so its owner is what identifies it.
    Pod.Owner owner = pod.owner();
    LoggingEventBuilder line =
        LOG.atDebug()
            .addKeyValue("pod", Text.plain(pod.key(), MAX_NAME))
            .addKeyValue(
                "owner",
                owner == null ? "" : Text.plain(owner.kind() + " " + owner.name(), MAX_NAME));
    if (decision instanceof Decision.Denied denied) {
      line.addKeyValue("reason", Text.plain(denied.message(), MAX_TEXT)).log("denied a pod");
    } else if (decision instanceof Decision.Admitted admitted) {
      Mutation mutation = admitted.mutation();
      line.addKeyValue("mode", Words.of(mutation.needs().mode()))
          .addKeyValue("reason", Text.plain(reason(mutation.needs()), MAX_TEXT))
          .addKeyValue("runtimeClass", mutation.runtime().runtimeClass())
          .addKeyValue("scheduler", mutation.scheduling().schedulerName())
          .addKeyValue("warnings", Text.plain(String.join(" ", admitted.warnings()), MAX_TEXT))
          .log("admitted a pod");
    }
    return decision;
  }

  private static String reason(Needs needs) {
    return needs.all().isEmpty()
        ? "no needs were found"
        : needs.all().stream().map(Need::describe).collect(joining("; "));
  }
}
