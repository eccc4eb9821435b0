package io.gpuusher.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.UUID;
import tools.jackson.databind.node.ObjectNode;

/**
 * The Lease that an agent renews as its heartbeat. Once the Lease expires, the service stops
 * trusting the report in the Node's annotations.
 */
public record AgentLease(String node, String namespace, Duration duration) {
  private static final String PREFIX = "gpu-usher-agent-";
  private static final int MAX_NAME = 253;
  private static final DateTimeFormatter MICRO_TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSS'Z'", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  String name() {
    String name = PREFIX + node;
    if (name.length() <= MAX_NAME) {
      return name;
    }
    String hash = "-" + UUID.nameUUIDFromBytes(node.getBytes(UTF_8));
    return name.substring(0, MAX_NAME - hash.length()).replaceFirst("[.-]+$", "") + hash;
  }

  /** Returns a third of the Lease's duration, which leaves time to retry a failed renewal. */
  Duration renewalInterval() {
    return duration.dividedBy(3);
  }

  /**
   * Builds the Lease for a server-side apply. The Node is its owner, so that the garbage collector
   * deletes the Lease together with the Node.
   */
  ObjectNode renewed(String nodeUid, Instant now) {
    ObjectNode lease =
        Json.object().put("apiVersion", "coordination.k8s.io/v1").put("kind", "Lease");
    ObjectNode metadata = lease.putObject("metadata").put("name", name());
    metadata.putObject("labels").put("gpu-usher.io/agent", "true");
    metadata
        .putArray("ownerReferences")
        .addObject()
        .put("apiVersion", "v1")
        .put("kind", "Node")
        .put("name", node)
        .put("uid", nodeUid);
    lease
        .putObject("spec")
        .put("holderIdentity", node)
        .put("leaseDurationSeconds", duration.toSeconds())
        .put("renewTime", MICRO_TIME.format(now));
    return lease;
  }
}
