package io.gpuusher.cluster.fleet;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.format.json.Field;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Which agents, and whether our scheduler, are alive. A report without any Lease is believed: an
 * operator may have written it.
 */
final class Leases {
  private static final String AGENT_LABEL = "gpu-usher.io/agent";

  /** A scheduler that stops gives its Lease up, and its standby takes a few seconds to notice. */
  private static final Duration HANDOVER = Duration.ofSeconds(10);

  private record Agent(String node, Instant expires) {}

  private final String schedulerLease;
  private final Map<String, Agent> agents = new HashMap<>();
  private Instant schedulerExpires = Instant.MIN;

  /** With an empty {@code schedulerLease}, the scheduler counts as alive. */
  Leases(String schedulerLease) {
    this.schedulerLease = schedulerLease;
  }

  void put(Field lease) {
    String name = lease.get("metadata").get("name").text();
    Field spec = lease.get("spec");
    String holder = spec.get("holderIdentity").text();
    Instant renewed = requireNonNullElse(spec.get("renewTime").instant(), Instant.EPOCH);
    Instant expires =
        renewed.plusSeconds(
            Math.min(spec.get("leaseDurationSeconds").integer(0), Integer.MAX_VALUE));
    if (name.equals(schedulerLease)) {
      schedulerExpires = holder.isEmpty() ? renewed.plus(HANDOVER) : expires;
    } else if (lease.get("metadata").get("labels").get(AGENT_LABEL).text().equals("true")) {
      agents.put(name, new Agent(holder, expires));
    }
  }

  void remove(String name) {
    agents.remove(name);
    if (name.equals(schedulerLease)) {
      schedulerExpires = Instant.MIN;
    }
  }

  Set<String> deadAgents(Instant now) {
    return agents.values().stream()
        .filter(agent -> !agent.expires().isAfter(now))
        .map(Agent::node)
        .collect(Collectors.toUnmodifiableSet());
  }

  boolean schedulerIsAlive(Instant now) {
    return schedulerLease.isEmpty() || schedulerExpires.isAfter(now);
  }
}
