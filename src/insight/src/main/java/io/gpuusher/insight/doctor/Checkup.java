package io.gpuusher.insight.doctor;

import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The result of {@code usher doctor}, which the command and the console print as text or JSON.
 *
 * @param fleet the GPU nodes, grouped by model and driver
 * @param findings the problems that were found, most severe first
 */
public record Checkup(List<NodeGroup> fleet, List<Finding> findings) {
  public Checkup without(Set<Finding.Code> accepted) {
    return new Checkup(
        fleet, findings.stream().filter(finding -> !accepted.contains(finding.code())).toList());
  }

  public Checkup and(List<Finding> more) {
    return new Checkup(
        fleet, Stream.concat(findings.stream(), more.stream()).sorted(Finding.RANK).toList());
  }

  /**
   * Returns at most {@code detail.rows()} findings of each code, so that a common problem cannot
   * crowd out the others.
   */
  List<Finding> shown(Detail detail) {
    Map<Finding.Code, Integer> counts = new EnumMap<>(Finding.Code.class);
    return findings.stream()
        .filter(finding -> counts.merge(finding.code(), 1, Integer::sum) <= detail.rows())
        .toList();
  }

  public String text(Detail detail) {
    Page page = new Page();
    new CheckupText(this, detail, page).write();
    return page.toString();
  }

  public ObjectNode json(Detail detail) {
    ObjectNode json = Json.object();
    ArrayNode rows = json.putArray("fleet");
    fleet.forEach(row -> rows.add(json(row)));
    List<Finding> shown = shown(detail);
    ArrayNode list = json.putArray("findings");
    shown.forEach(finding -> list.add(json(finding, detail)));
    return json.put("moreFindings", findings.size() - shown.size());
  }

  private static ObjectNode json(NodeGroup row) {
    NodeGroup.Kind kind = row.kind();
    return Json.object()
        .put("model", kind.model())
        .put("computeCapability", Objects.toString(kind.capability(), null))
        .put("memoryMiB", kind.memory() == null ? null : Long.valueOf(kind.memory().leastMiB()))
        .put("driver", Objects.toString(kind.driver(), null))
        .put("cuda", Objects.toString(kind.cuda(), null))
        .put("sharing", kind.sharing())
        .put("nodes", row.nodes())
        .put("gpus", row.gpus())
        .put("free", row.free())
        .put("pods", row.pods());
  }

  private static ObjectNode json(Finding finding, Detail detail) {
    ObjectNode json =
        Json.object()
            .put("code", finding.code().spelling())
            .put("severity", Words.of(finding.severity()))
            .put("message", finding.message())
            .put("fix", finding.fix())
            .put("count", finding.subjects().size());
    finding.subjects().stream().limit(detail.names()).forEach(json.putArray("subjects")::add);
    finding.details().stream().limit(detail.rows()).forEach(json.putArray("details")::add);
    return finding.rule().isEmpty() ? json : json.put("rule", finding.rule());
  }
}
