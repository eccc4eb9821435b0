package io.gpuusher.insight.explain;

import io.gpuusher.insight.report.Detail;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * An {@link Explanation} that is ready to print. The command renders its own explanations and
 * receives the service's in this form, so the two print alike.
 *
 * @param doubted whether some workload is likely to fail on every node that it fits
 * @param parts paragraphs of text, or the entries of {@code workloads} as JSON
 */
public record RenderedReport(boolean fits, boolean doubted, List<String> parts) {
  /**
   * Renders an explanation as text, or as JSON that lists at most the {@code maxNodes} best nodes
   * of each workload.
   */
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
