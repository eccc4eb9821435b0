package io.gpuusher.insight.explain;

import io.gpuusher.insight.report.Detail;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * An explanation as the command prints it, whether the command or the service has made it.
 *
 * @param doubted whether some workload is highly doubted on every node that it fits
 * @param parts paragraphs of text, or the entries of {@code workloads} as JSON
 */
public record RenderedReport(boolean fits, boolean doubted, List<String> parts) {
  /** JSON lists the best {@code maxNodes}. */
  public static RenderedReport of(
      Explanation explanation, boolean json, Detail detail, int maxNodes) {
    return new RenderedReport(
        explanation.fits(),
        explanation.workloads().stream().anyMatch(Report::isDoubtedEverywhere),
        json
            ? ExplanationJson.byNode(explanation, maxNodes)
                .path("workloads")
                .valueStream()
                .map(JsonNode::toString)
                .toList()
            : explanation.workloads().isEmpty() ? List.of() : List.of(explanation.text(detail)));
  }

  public static RenderedReport join(List<RenderedReport> all) {
    return new RenderedReport(
        all.stream().allMatch(RenderedReport::fits),
        all.stream().anyMatch(RenderedReport::doubted),
        all.stream().flatMap(it -> it.parts().stream()).toList());
  }

  public String json() {
    return "{\"workloads\":[" + String.join(",", parts) + "]}\n";
  }

  public String text() {
    return parts.isEmpty()
        ? new Explanation(List.of(), List.of()).text(Detail.BRIEF)
        : String.join("\n", parts);
  }
}
