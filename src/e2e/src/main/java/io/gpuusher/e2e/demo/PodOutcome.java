package io.gpuusher.e2e.demo;

import static java.util.stream.Collectors.joining;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.LinkForecasts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * The node on which a demo pod was placed, and whether that node meets the pod's needs. The outcome
 * is Usher's own verdict, since no kubelet runs the pod.
 */
record PodOutcome(String pod, long gpus, String image, String node, String outcome) {
  private static final Decoders READERS = Decoders.defaults();

  /** Submits the pods one by one, and judges each by the node that the API server then shows. */
  static List<PodOutcome> ofAll(Stage stage) {
    var fleet = new FleetAssembler(READERS, "");
    stage
        .api()
        .list(Api.NODES)
        .forEach(node -> fleet.putNode(READERS.nodes().decode(Field.root(node))));
    fleet.setSlice(
        "",
        ResourceSlice.decode(Field.root(DemoCluster.slice()), READERS.catalogue()).orElseThrow());
    List<PodOutcome> outcomes = new ArrayList<>();
    for (PodJson json : DemoCluster.pods()) {
      String name = json.json().at("/metadata/name").asString();
      stage.place(json);
      for (JsonNode claim : stage.api().list(DraJson.CLAIMS)) {
        String key = ResourceInformer.keyOf(Field.root(claim));
        fleet.changeClaims(key, all -> all.with(key, READERS.claims().decode(Field.root(claim))));
      }
      TrackedPod tracked =
          fleet
              .putPod(READERS.pods().decode(Field.root(stage.api().get(Api.PODS + "/" + name))))
              .orElseThrow()
              .after();
      Pod pod = tracked.pod();
      outcomes.add(
          new PodOutcome(
              name,
              pod.demand().total(),
              pod.spec().containers().get(0).image().replaceAll("^.*/|-cudnn.*", ""),
              pod.isBound()
                  ? pod.spec().nodeName()
                      + pod.demand().claimed().devices().stream()
                          .map("/"::concat)
                          .collect(joining())
                  : "-",
              outcome(tracked, fleet.snapshot())));
    }
    return outcomes;
  }

  private static String outcome(TrackedPod tracked, Fleet fleet) {
    NodeState node = fleet.node(tracked.pod().spec().nodeName()).orElse(null);
    if (node == null) {
      Diagnosis why = Diagnosis.of(tracked, fleet, new NodeFilter());
      return "waits: "
          + (why.nodes(Verdict::fitsWhenEmpty) > 0
              ? "no room"
              : why.refusals().get(0).reason().code());
    }
    Verdict verdict = new NodeFilter().check(PodInfo.of(fleet, tracked), node, fleet);
    return Stream.concat(
            verdict.objections().stream().map(reason -> "misses: " + reason.code()),
            verdict.doubts().stream()
                .filter(doubt -> doubt.effect() == Effect.HIGH_DOUBT)
                .map(doubt -> "likely misses: " + doubt.code()))
        .findFirst()
        .orElseGet(
            () ->
                "needs met"
                    + new LinkForecasts()
                        .expected(node, tracked.pod())
                        .map(link -> ", " + link + " expected")
                        .orElse(""));
  }
}
