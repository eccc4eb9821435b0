package io.gpuusher.core.filter;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.List;
import java.util.Optional;

/**
 * One thing that keeps a pod from the nodes that come nearest to fitting it, worded for people.
 * {@link Advisor} creates advice, and warnings, Events, findings and {@code usher explain} show it.
 *
 * @param problem a clause such as {@code the pod needs CUDA 12.4 (image x); 2 nodes have driver
 *     525}
 * @param fix the smallest change that helps on those nodes; empty if an earlier advice has the same
 *     fix, or already calls for other hardware
 * @param overrule a sentence that says how to overrule Usher; empty if Usher did not infer the
 *     problem
 * @param decisive whether the problem is among the {@link Verdict#decisive} ones, whose codes every
 *     output reports. Any other problem would be in the way next
 */
public record Advice(
    ReasonCode code, Effect effect, String problem, String fix, String overrule, boolean decisive) {
  /** Returns the fixes of the refusals as one text, followed by the first way to overrule Usher. */
  public static Optional<String> fixOf(List<Advice> all) {
    List<Advice> helpful =
        all.stream().filter(it -> it.effect == Effect.REFUSES && !it.fix.isEmpty()).toList();
    String fixes = helpful.stream().map(Advice::fix).collect(joining("; also "));
    String overrule =
        helpful.stream().map(Advice::overrule).filter(it -> !it.isEmpty()).findFirst().orElse("");
    return helpful.isEmpty() ? Optional.empty() : Optional.of(Phrases.sentences(fixes, overrule));
  }

  /** Returns the problem, the fix and the way to overrule Usher. */
  @Override
  public String toString() {
    return Phrases.sentences(
        decisive || effect == Effect.UNENFORCED ? problem + " [" + code + "]" : problem,
        fix.isEmpty() ? "" : "Fix: " + fix,
        overrule);
  }
}
