package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.GpuCounter;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.insight.report.Detail;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Computes the JSON behind each of the console's API routes, from the latest snapshot of the
 * cluster.
 */
record Views(Sources sources) {
  /** The most workloads in a pasted manifest, since each is checked against every node. */
  static final int MAX_WORKLOADS = 20;

  /**
   * Returns a hash of the nodes' revision and free GPUs. When the hash changes, the page knows that
   * an earlier result of {@link #explain} may be stale.
   */
  JsonNode alive() {
    return Json.object()
        .put(
            "state",
            sources
                .fleet()
                .current()
                .map(
                    fleet ->
                        Objects.hash(
                            fleet.nodesRevision(),
                            fleet.gpuNodes().map(it -> it.free().gpus()).toList()))
                .orElse(0));
  }

  JsonNode fleet() {
    Fleet fleet = current();
    return FleetJson.of(fleet, counter(fleet));
  }

  JsonNode node(String name) {
    Fleet fleet = current();
    return fleet
        .node(name)
        .map(state -> NodeJson.of(state, fleet, counter(fleet)))
        .orElseThrow(() -> new UnavailableView(404, "there is no node " + Text.quote(name)));
  }

  JsonNode waiting() {
    Fleet fleet = current();
    return WaitingJson.of(fleet, pod -> report(pod, fleet));
  }

  JsonNode pod(String key) {
    Fleet fleet = current();
    TrackedPod pod =
        fleet.pods().stream()
            .filter(tracked -> tracked.pod().key().equals(key))
            .findFirst()
            .orElseThrow(() -> new UnavailableView(404, "there is no GPU pod " + Text.quote(key)));
    return report(pod, fleet).put("node", pod.pod().spec().nodeName());
  }

  JsonNode doctor() {
    return sources.doctor().examine(current(), now()).json(Detail.PAGE);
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

  private ObjectNode report(TrackedPod pod, Fleet fleet) {
    return (ObjectNode)
        sources
            .explainer()
            .explain(pod, null, false, fleet, now())
            .groupedJson(Detail.PAGE)
            .at("/workloads/0");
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
