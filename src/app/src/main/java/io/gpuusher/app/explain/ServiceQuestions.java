package io.gpuusher.app.explain;

import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.workload.DryRunQuestion;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.explain.ExplainService;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.explain.Question;
import io.gpuusher.insight.explain.RenderedReport;
import io.gpuusher.insight.manifest.Workload;
import io.gpuusher.insight.report.Detail;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Asks the installed service to explain workloads, for a user who may not list nodes and pods. Each
 * question is a dry-run pod creation in the workload's namespace, and the webhook returns the
 * answer as the message of its refusal. If no answer comes, the methods throw {@link BadInput}.
 */
record ServiceQuestions(
    ApiClient api, ReportOptions options, boolean ignoreBusy, BadInput forbidden) {
  RenderedReport explain(Map<Workload, Question> questions) {
    List<RenderedReport> all = new ArrayList<>();
    Set<String> errors = new LinkedHashSet<>();
    questions.forEach(
        (workload, question) -> {
          ExplainService.Reply reply = ask(workload.pod(), question);
          all.add(reply.printed());
          reply.errors().forEach(error -> errors.add(workload.locate(error)));
        });
    Explainer.refuse(errors);
    return RenderedReport.join(all);
  }

  /** Asks about a pod that already exists in the cluster. */
  RenderedReport explain(Pod pod) {
    ExplainService.Reply reply = ask(pod, null);
    Explainer.refuse(reply.errors());
    return reply.printed();
  }

  private ExplainService.Reply ask(Pod pod, @Nullable Question whole) {
    Question question = whole == null ? null : whole.withoutLargeValues();
    var request =
        new ExplainService.Request(
            question, pod.uid(), ignoreBusy, options.isJson(), options.detail().equals(Detail.ALL));
    String refusal =
        api.dryRun(
                pod.namespace(), DryRunQuestion.pod(pod, Json.MAPPER.writeValueAsString(request)))
            .refusal();
    return DryRunQuestion.answerIn(refusal)
        .map(answer -> Json.MAPPER.readValue(answer, ExplainService.Reply.class))
        .orElseThrow(
            () ->
                new BadInput(
                    "GPU Usher did not answer a dry run in the namespace %s: %s; and %s"
                        .formatted(
                            Text.quote(pod.namespace()),
                            refusal.isEmpty()
                                ? "it is not installed, leaves this pod out, or is of an earlier release"
                                : Text.plain(refusal, 400),
                            forbidden.getMessage())));
  }
}
