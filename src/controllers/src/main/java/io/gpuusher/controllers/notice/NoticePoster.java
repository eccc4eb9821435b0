package io.gpuusher.controllers.notice;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.EventBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.core.filter.Notice;
import io.gpuusher.core.pod.Pod;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates the Kubernetes Event for a {@link Notice}. The Event's name is derived from the pod and
 * the cause, so when several replicas post the same notice, all but the first get a harmless
 * conflict.
 */
public record NoticePoster(KubernetesClient client) {
  private static final Logger LOG = LoggerFactory.getLogger(NoticePoster.class);
  private static final String COMPONENT = "gpu-usher";

  /** Posts the Event, and blocks. Returns false if that failed and a retry may succeed. */
  public boolean post(Pod pod, Notice notice, Instant now) {
    String time = now.truncatedTo(ChronoUnit.SECONDS).toString();
    Event event =
        new EventBuilder()
            .withNewMetadata()
            .withNamespace(pod.namespace())
            .withName(
                COMPONENT
                    + "."
                    + UUID.nameUUIDFromBytes((pod.uid() + notice.identity()).getBytes(UTF_8)))
            .endMetadata()
            .withNewInvolvedObject()
            .withApiVersion("v1")
            .withKind("Pod")
            .withNamespace(pod.namespace())
            .withName(pod.name())
            .withUid(pod.uid())
            .endInvolvedObject()
            .withType("Warning")
            .withReason(notice.reason())
            .withMessage(notice.message())
            .withNewSource()
            .withComponent(COMPONENT)
            .endSource()
            .withReportingComponent(COMPONENT)
            .withFirstTimestamp(time)
            .withLastTimestamp(time)
            .withCount(1)
            .build();
    try {
      client.resource(event).create();
      return true;
    } catch (KubernetesClientException e) {
      if (e.getCode() != HttpURLConnection.HTTP_CONFLICT) {
        LOG.atWarn()
            .addKeyValue("pod", pod.key())
            .addKeyValue("cause", KubernetesClients.explain(e))
            .log("could not post an Event");
      }
      return e.getCode() >= 400 && e.getCode() < 500 && e.getCode() != 429;
    }
  }
}
