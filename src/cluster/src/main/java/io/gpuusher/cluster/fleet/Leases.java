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
 * Tracks from their Leases which agents are dead, and whether our scheduler is alive. A node
 * without any Lease has no dead agent, because an operator may have written its report by hand.
 */
final class Leases {
  private static final String AGENT_LABEL = "gpu-usher.io/agent";

  /**
   * How long a released Lease still counts as held. A scheduler releases its Lease when it stops,
   * and its standby needs a few seconds to take over.
   */
  private static final Duration HANDOVER = Duration.ofSeconds(10);

  private record Agent(String node, Instant expires) {}

  private final String schedulerLease;
  private final Map<String, Agent> agents = new HashMap<>();
  private Instant schedulerExpires = Instant.MIN;

  /** If {@code schedulerLease} is empty, the scheduler always counts as alive. */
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
