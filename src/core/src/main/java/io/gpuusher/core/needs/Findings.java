package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.Reason;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.ArrayList;
import java.util.List;

/**
 * Collects the result of checking one need against one node. A {@link Condition} reports what it
 * found, and this class turns that into a refusal or a doubt according to the need's {@link
 * Certainty}. A doubt only ranks the node lower.
 */
public final class Findings {
  private final Need need;
  private final List<Reason> reasons = new ArrayList<>();

  Findings(Need need) {
    this.need = need;
  }

  void unmet(ReasonCode code, String found, String fix) {
    add(code, effectOfUnmet(), found, fix);
  }

  /** A likely need may be wrong, so it only ranks a node lower. Any other need refuses the node. */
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
        "run GPU Feature Discovery or Usher's agent on the node, or describe it in the setting nodes.rules");
  }

  /**
   * Reports an unknown fact unless the compute capability of all the node's GPUs is known. A
   * condition calls this after every known capability has satisfied it.
   */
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

  /** Adds a reason with a fixed effect, which does not depend on the need's certainty. */
  void add(ReasonCode code, Effect effect, String found, String fix) {
    reasons.add(new Reason(code, effect, need.describe(), found, fix));
  }

  List<Reason> reasons() {
    return reasons;
  }
}
