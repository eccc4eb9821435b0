package io.gpuusher.insight.explain;

import io.gpuusher.insight.report.Detail;
import io.gpuusher.insight.report.Page;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * The result of {@code usher explain} for a manifest or an existing pod, with one {@link Report}
 * for each GPU pod template.
 *
 * @param notes remarks on the input that change no result
 */
public record Explanation(List<Report> workloads, List<String> notes) {
  /**
   * Returns whether every workload fits, on existing nodes or on nodes that an autoscaler can add.
   */
  public boolean fits() {
    return workloads.stream().allMatch(Report::fits);
  }

  /** Returns the command's JSON form, which has an entry for every node. */
  public ObjectNode json() {
    return ExplanationJson.byNode(this, Integer.MAX_VALUE);
  }

  /**
   * Returns the console's JSON form, which groups similar nodes so that its size does not grow with
   * the cluster.
   */
  public ObjectNode groupedJson(Detail detail) {
    return ExplanationJson.byGroup(this, detail);
  }

  public String text(Detail detail) {
    Page page = new Page();
    for (Report report : workloads) {
      if (detail.equals(Detail.BRIEF)) {
        new BriefText(report, page).write();
      } else {
        new ReportText(report, detail, page).write();
      }
    }
    if (workloads.isEmpty()) {
      page.heading("No pod template asks for a GPU.");
    }
    return page.toString();
  }
}
