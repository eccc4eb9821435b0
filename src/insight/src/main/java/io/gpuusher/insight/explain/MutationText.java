package io.gpuusher.insight.explain;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.workload.image.CudaVariables;
import java.util.ArrayList;
import java.util.List;

/**
 * Describes the webhook's changes to a pod as lines of text, for the report of {@code usher
 * explain}.
 */
final class MutationText {

  private static final int MAX_ALTERNATIVES = 4;

  private MutationText() {}

  /**
   * Returns one line for each change. The needs record is left out, because the report lists the
   * needs.
   */
  static List<String> of(Mutation mutation) {
    List<String> lines = new ArrayList<>();
    if (!mutation.runtime().runtimeClass().isEmpty()) {
      lines.add("runtimeClassName: " + mutation.runtime().runtimeClass());
    }
    for (Container container : mutation.runtime().confined()) {
      lines.add(
          "env of "
              + container.name()
              + ": "
              + Container.VISIBLE_DEVICES
              + (container.usesGpu() ? " removed" : "=void"));
    }
    if (!mutation.scheduling().tolerations().isEmpty()) {
      lines.add(
          mutation.scheduling().tolerations().stream()
              .map(added -> new Taint(added.key(), added.value(), added.effect()).toString())
              .collect(joining(", ", "tolerations: ", "")));
    }
    mutation
        .runtime()
        .driverCapabilities()
        .forEach(
            (container, value) ->
                lines.add(
                    "env of "
                        + container.name()
                        + ": "
                        + CudaVariables.DRIVER_CAPABILITIES
                        + "="
                        + value));
    mutation
        .scheduling()
        .affinity()
        .preferred()
        .forEach(
            it ->
                lines.add(
                    "preferred: "
                        + it.expressions().stream()
                            .map(Requirement::describe)
                            .collect(joining(" and "))));
    if (!mutation.scheduling().schedulerName().isEmpty()) {
      lines.add("schedulerName: " + mutation.scheduling().schedulerName());
    }
    affinity(
            mutation.scheduling().affinity().required().byTerm().stream()
                .flatMap(List::stream)
                .distinct()
                .toList())
        .forEach(line -> lines.add("affinity: " + line));
    return lines;
  }

  /**
   * Describes alternative node selector terms: first the requirements that all share, then the rest
   * of each term.
   */
  private static List<String> affinity(List<List<Requirement>> alternatives) {
    List<Requirement> shared =
        alternatives.stream()
            .limit(1)
            .flatMap(List::stream)
            .filter(requirement -> alternatives.stream().allMatch(it -> it.contains(requirement)))
            .toList();
    List<String> lines = new ArrayList<>(shared.stream().map(Requirement::describe).toList());
    List<String> rest =
        alternatives.stream()
            .map(
                terms ->
                    terms.stream()
                        .filter(requirement -> !shared.contains(requirement))
                        .map(Requirement::describe)
                        .collect(joining(" and ")))
            .filter(line -> !line.isEmpty())
            .toList();
    for (int at = 0; at < Math.min(rest.size(), MAX_ALTERNATIVES); at++) {
      lines.add((at == 0 ? "either " : "or ") + rest.get(at));
    }
    if (rest.size() > MAX_ALTERNATIVES) {
      lines.add("or one of " + (rest.size() - MAX_ALTERNATIVES) + " more terms");
    }
    return lines;
  }
}
