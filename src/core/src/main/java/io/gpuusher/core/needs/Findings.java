package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.ArrayList;
import java.util.List;

/** Turns what one need finds on a node into refusals or doubts, by the need's certainty. */
public final class Findings {
  private final Need need;
  private final List<Reason> reasons = new ArrayList<>();

  Findings(Need need) {
    this.need = need;
  }

  void unmet(ReasonCode code, String found, String fix) {
    add(code, effectOfUnmet(), found, fix);
  }

  /** A guess may rank a node, and only proof or a person's word may refuse it. */
  Effect effectOfUnmet() {
    return need.certainty() == Certainty.LIKELY ? Effect.HIGH_DOUBT : Effect.REFUSES;
  }

  void lacksMemory(Effect effect, String found, String fix, long shortfallMiB) {
    reasons.add(
        new Reason(
            ReasonCode.GPU_MEMORY_TOO_SMALL, effect, need.describe(), found, fix, shortfallMiB));
  }

  boolean isDeclared() {
    return need.certainty() == Certainty.DECLARED;
  }

  void unknown(String found) {
    add(
        ReasonCode.FACT_UNKNOWN,
        isDeclared() ? Effect.REFUSES : Effect.MEDIUM_DOUBT,
        found,
        "run GPU Feature Discovery or the agent on the node, or describe it in nodes.rules");
  }

  /** For a need that every capability known of the node has met. */
  void unlessCapabilityKnown(GpuFacts node) {
    if (node.capabilities().isEmpty()) {
      unknown("GPUs of unknown compute capability");
    } else {
      unlessAllGpusKnown(node);
    }
  }

  void unlessAllGpusKnown(GpuFacts node) {
    if (node.partial()) {
      unknown("more GPUs than its labels describe");
    }
  }

  /** For a doubt that holds however certain the need is. */
  void add(ReasonCode code, Effect effect, String found, String fix) {
    reasons.add(new Reason(code, effect, need.describe(), found, fix));
  }

  List<Reason> reasons() {
    return reasons;
  }
}
