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

/** The Lease by which the service knows that a node's report is current. */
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

  /** Two renewals may fail before it expires. */
  Duration renewalInterval() {
    return duration.dividedBy(3);
  }

  /** The node owns it, so that it goes when the node goes. */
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
