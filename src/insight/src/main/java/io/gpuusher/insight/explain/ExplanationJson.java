package io.gpuusher.insight.explain;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Remedies;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import java.util.List;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes an {@link Explanation} as JSON: node by node for {@code usher explain}, or in groups of
 * nodes for the console.
 */
final class ExplanationJson {
  private ExplanationJson() {}

  static ObjectNode byNode(Explanation explanation, int maxNodes) {
    ObjectNode json = Json.object();
    ArrayNode workloads = json.putArray("workloads");
    for (Report report : explanation.workloads()) {
      ObjectNode workload = head(report, workloads);
      ArrayNode nodes = workload.putArray("nodes");
      var remedies = new Remedies(report.pod(), report.needs());
      if (report.nodes().size() > maxNodes) {
        workload.put("moreNodes", report.nodes().size() - maxNodes);
      }
      for (Scored node : report.nodes().stream().limit(maxNodes).toList()) {
        ObjectNode entry =
            nodes
                .addObject()
                .put("name", node.name())
                .put("fits", node.fits())
                .put("score", node.score());
        ArrayNode reasons = entry.putArray("reasons");
        node.verdict().objections().forEach(it -> reasons.add(withFix(it, node, remedies)));
        ArrayNode doubts = entry.putArray("doubts");
        node.verdict().doubts().forEach(it -> doubts.add(withFix(it, node, remedies)));
      }
    }
    return json;
  }

  static ObjectNode byGroup(Explanation explanation, Detail detail) {
    ObjectNode json = Json.object();
    ArrayNode workloads = json.putArray("workloads");
    for (Report report : explanation.workloads()) {
      ObjectNode entry =
          head(report, workloads)
              .put("namespace", report.pod().namespace())
              .put("place", report.place())
              .put("mode", Words.of(report.needs().mode()))
              .put("summary", ReportText.summary(report))
              .put("fits", report.fits())
              .put("doubted", report.isDoubtedEverywhere());
      report.changes().forEach(entry.putArray("changes")::add);
      ArrayNode shown = entry.putArray("groups");
      int leftOut = 0;
      for (boolean fits : List.of(true, false)) {
        List<List<Scored>> groups =
            report.groups().stream().filter(group -> group.get(0).fits() == fits).toList();
        groups.stream().limit(detail.rows()).forEach(it -> shown.add(group(report, it, detail)));
        leftOut += groups.stream().skip(detail.rows()).mapToInt(List::size).sum();
      }
      entry.put("moreNodes", leftOut);
    }
    explanation.notes().forEach(json.putArray("notes")::add);
    return json;
  }

  private static ObjectNode head(Report report, ArrayNode workloads) {
    ObjectNode entry =
        workloads
            .addObject()
            .put("kind", report.kind())
            .put("name", report.pod().name())
            .put("gpus", report.pod().demand().total())
            .put("replicas", report.replicas().wanted())
            .put("replicasThatFit", report.replicas().fitting())
            .set("needs", NeedsJson.list(report.needs()))
            .set("patch", report.patch());
    report.pools().forEach(pool -> entry.withArrayProperty("pools").add(pool));
    report.warnings().stream()
        .flatMap(it -> it.lines("").stream())
        .forEach(entry.putArray("warnings")::add);
    report.unknown().forEach(entry.putArray("unknown")::add);
    report
        .blockers()
        .nearest()
        .forEach(near -> entry.withArrayProperty("inTheWay").add(json(near)));
    CrashingPod crashing = report.crashing();
    if (crashing != null) {
      entry
          .putObject("crash")
          .put("cause", crashing.cause())
          .put("blame", crashing.blame())
          .put("message", crashing.message() + ". Fix: " + crashing.fix());
    }
    return report.deviceSelector().isEmpty()
        ? entry
        : entry.put("deviceSelector", report.deviceSelector());
  }

  private static ObjectNode json(Blockers.NearNode near) {
    ObjectNode json = Json.object().put("node", near.node()).put("freeGpus", near.freeGpus());
    ArrayNode pods = json.putArray("pods");
    for (Blockers.Holder holder : near.holders()) {
      pods.addObject()
          .put("pod", holder.name().isEmpty() ? null : holder.name())
          .put("gpus", holder.gpus());
    }
    return json;
  }

  private static ObjectNode group(Report report, List<Scored> group, Detail detail) {
    Scored first = group.get(0);
    ObjectNode json =
        Json.object()
            .put("fits", first.fits())
            .put("score", first.score())
            .put("count", group.size());
    group.stream().limit(detail.names()).map(Scored::name).forEach(json.putArray("nodes")::add);
    report.models(group).stream().limit(detail.names()).forEach(json.putArray("models")::add);
    if (first.fits()) {
      json.put("driver", Phrases.orUnknown(first.node().node().facts().driver()))
          .put("free", report.free(first.node()))
          .put("link", first.link());
    }
    ArrayNode doubts = json.putArray("doubts");
    if (first.fits()) {
      first
          .verdict()
          .doubts()
          .forEach(
              it ->
                  doubts.add(json(it, it.message(group.size())).put("fix", report.fix(it, group))));
    }
    ArrayNode reasons = json.putArray("reasons");
    first
        .verdict()
        .decisive()
        .forEach(
            it ->
                reasons.add(json(it, it.message(group.size())).put("fix", report.fix(it, group))));
    return json;
  }

  private static ObjectNode withFix(Reason reason, Scored node, Remedies remedies) {
    return json(
        reason, reason.message() + ". Fix: " + remedies.describe(reason, node.node().node()));
  }

  private static ObjectNode json(Reason reason, String message) {
    ObjectNode json = Json.object().put("code", reason.code().name()).put("message", message);
    return reason.effect().isDoubt()
        ? json.put("level", Words.of(reason.effect()).replace("-doubt", ""))
        : json;
  }
}
