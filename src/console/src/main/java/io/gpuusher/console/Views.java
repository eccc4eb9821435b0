package io.gpuusher.console;

import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.MissingClaims;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.insight.report.Detail;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Computes the JSON behind each of the console's API routes, from the latest snapshot of the
 * cluster.
 */
record Views(Sources sources) {
  /** The most workloads in a pasted manifest, since each is checked against every node. */
  static final int MAX_WORKLOADS = 20;

  /**
   * Returns a hash of what the result of {@link #explain} depends on. When the hash changes, the
   * page marks an earlier result as stale.
   */
  JsonNode alive() {
    return Json.object().put("state", sources.fleet().current().map(Views::stateOf).orElse(0));
  }

  private static int stateOf(Fleet fleet) {
    ClusterFacts cluster = fleet.cluster();
    return Objects.hash(
        fleet.nodesRevision(),
        fleet.gpuNodes().map(NodeState::free).toList(),
        cluster.lessons().all(),
        cluster.runtimeClasses(),
        cluster.namespaceLabels(),
        cluster.claims().templates(),
        cluster.pools(),
        cluster.queues());
  }

  JsonNode fleet() {
    Fleet fleet = current();
    return FleetJson.of(fleet, counter(fleet), now());
  }

  JsonNode node(String name) {
    Fleet fleet = current();
    return fleet
        .node(name)
        .map(state -> NodeJson.of(state, fleet, counter(fleet), now()))
        .orElseThrow(() -> new UnavailableView(404, "there is no node " + Text.quote(name)));
  }

  JsonNode waiting() {
    Fleet fleet = current();
    return WaitingJson.of(fleet, podPage(fleet)::of);
  }

  JsonNode pod(String key) {
    Fleet fleet = current();
    Pod pod =
        Stream.concat(
                fleet.pods().stream().map(TrackedPod::pod),
                MissingClaims.in(fleet).map(MissingClaims::pod))
            .filter(it -> it.key().equals(key))
            .findFirst()
            .orElseThrow(() -> new UnavailableView(404, "there is no GPU pod " + Text.quote(key)));
    return podPage(fleet).of(pod);
  }

  JsonNode capacity() {
    return new CapacityJson(sources.doctor(), current(), now()).encode();
  }

  JsonNode doctor() {
    Fleet fleet = current();
    return DoctorJson.of(sources.doctor().examine(fleet, now()), fleet);
  }

  JsonNode events() {
    return Json.array().addAll(sources.events().get().stream().map(Json.MAPPER::readTree).toList());
  }

  JsonNode explain(byte[] pasted) {
    Manifest manifest = Manifest.parse(TextFiles.decode(pasted), sources.resources(), "default");
    if (manifest.workloads().size() > MAX_WORKLOADS) {
      throw new BadInput(
          "holds %d GPU workloads, and the console takes %d; usher explain -f takes any number"
              .formatted(manifest.workloads().size(), MAX_WORKLOADS));
    }
    Fleet fleet = current();
    manifest.workloads().stream()
        .map(it -> sources.lookUp().apply(it.podIn(fleet), fleet))
        .toList()
        .forEach(CompletableFuture::join);
    return sources.explainer().explain(manifest, current(), now()).groupedJson(Detail.PAGE);
  }

  private PodPageJson podPage(Fleet fleet) {
    return new PodPageJson(sources.explainer(), fleet, now());
  }

  private GpuCounter counter(Fleet fleet) {
    return new GpuCounter(fleet, sources.doctor().settings().tolerations());
  }

  private Fleet current() {
    return sources
        .fleet()
        .current()
        .orElseThrow(() -> new UnavailableView(503, "the service is still listing the cluster"));
  }

  private Instant now() {
    return sources.clock().instant();
  }
}
