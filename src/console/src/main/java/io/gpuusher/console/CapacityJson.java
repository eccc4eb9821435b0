package io.gpuusher.console;

import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Defragmentation;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.defrag.Plan;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.IdleGpus;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.doctor.Checkup;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.doctor.Finding;
import io.gpuusher.insight.doctor.OversizedPods;
import io.gpuusher.insight.doctor.WaitingDemand;
import io.gpuusher.insight.report.Detail;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the console's capacity view: the plan of {@code usher defrag}, the GPUs that waiting pods
 * lack, and the GPUs that are idle or larger than needed. Each list holds only its first entries.
 */
record CapacityJson(Doctor doctor, Fleet fleet, Instant now) {
  private static final int MAX_ROWS = 50;
  private static final int MAX_NAMES = 3;

  ObjectNode encode() {
    ObjectNode json = Json.object();
    Defragmentation moves =
        new Defragmenter(fleet, doctor.resolver(), ClusterDetails.NONE).plan(fleet.waiting());
    addPlans(moves, json);
    List<Finding> demand =
        WaitingDemand.findings(fleet, () -> moves).stream()
            .filter(it -> it.code() == Finding.Code.GPU_DEMAND_WAITING)
            .toList();
    json.set("demand", new Checkup(List.of(), demand).json(Detail.PAGE).get("findings"));
    addIdle(json);
    addOversized(json);
    return json;
  }

  static ObjectNode idle(IdleGpus idle) {
    return Json.object()
        .put("holder", idle.holder())
        .put("node", idle.node())
        .put("gpus", idle.gpus())
        .put("reason", Words.of(idle.reason()))
        .put("since", Objects.toString(idle.since(), null));
  }

  private static void addPlans(Defragmentation moves, ObjectNode json) {
    List<Plan> plans = moves.plans();
    ArrayNode shown = json.put("planned", plans.size()).putArray("plans");
    for (Plan plan : plans.stream().limit(MAX_ROWS).toList()) {
      ArrayNode rows = pod(shown, plan.pod()).put("node", plan.node()).putArray("moves");
      plan.moves()
          .forEach(move -> pod(rows, move.pod()).put("from", move.from()).put("to", move.to()));
    }
  }

  private static ObjectNode pod(ArrayNode list, Pod pod) {
    return list.addObject().put("pod", pod.key()).put("gpus", pod.demand().total());
  }

  private void addIdle(ObjectNode json) {
    List<IdleGpus> all = IdleGpus.in(fleet, now);
    json.put("idleHolders", all.size())
        .put("idleGpus", all.stream().mapToLong(IdleGpus::gpus).sum());
    all.stream()
        .sorted(Comparator.comparingLong(IdleGpus::gpus).reversed())
        .limit(MAX_ROWS)
        .map(CapacityJson::idle)
        .forEach(json.putArray("idle")::add);
  }

  private void addOversized(ObjectNode json) {
    List<OversizedPods> all = OversizedPods.in(fleet, doctor, now);
    ArrayNode shown = json.put("oversizedWorkloads", all.size()).putArray("oversized");
    for (OversizedPods workload : all.stream().limit(MAX_ROWS).toList()) {
      ObjectNode entry =
          shown
              .addObject()
              .put("count", workload.pods().size())
              .put("model", workload.model())
              .put("smallerModel", workload.smallerModel())
              .put("evidence", workload.evidence())
              .put("annotation", workload.annotation());
      workload.pods().stream().limit(MAX_NAMES).map(Pod::key).forEach(entry.putArray("pods")::add);
    }
  }
}
