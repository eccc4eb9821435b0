package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.verdict.Reason;
import java.util.List;

/**
 * One thing that a pod requires of its node, with where Usher found it and how sure that is. The
 * {@code inference} package finds needs, and the node filter checks them against nodes.
 */
public record Need(Condition condition, Source source, Certainty certainty) {
  /** Creates a need that is declared if a person wrote its source, and proven otherwise. */
  public static Need of(Condition condition, Source source) {
    return new Need(condition, source, source.declared() ? Certainty.DECLARED : Certainty.PROVEN);
  }

  public static Need inferred(Condition condition, Source source, boolean proven) {
    return new Need(condition, source, proven ? Certainty.PROVEN : Certainty.LIKELY);
  }

  public NeedKind kind() {
    return condition.kind();
  }

  public String value() {
    return condition.value();
  }

  /**
   * Returns words for a message, such as {@code needs CUDA 12.4 (image
   * nvidia/cuda:12.4.1-runtime)}.
   */
  public String describe() {
    return (certainty == Certainty.LIKELY ? "likely needs " : "needs ")
        + condition.what()
        + " ("
        + (condition instanceof MinMemory memory ? memory.basis(source) : source)
        + ")";
  }

  /**
   * Returns the length of the condition's value and options, which counts towards {@link
   * Needs#MAX_LENGTH}.
   */
  public int length() {
    return value().length() + condition.options().values().stream().mapToInt(String::length).sum();
  }

  public List<Reason> check(GpuDemand demand, GpuFacts node) {
    var findings = new Findings(this);
    condition.check(demand, node, findings);
    return findings.reasons();
  }

  /**
   * Returns whether this need is disproved on a GPU model on which the same container has run well.
   * A past run does not overrule a declared need, says nothing about another node's CPU or whether
   * it shares its GPUs, and may have used other contents of a ConfigMap. Nor does it overrule a
   * measured peak, since a server may stay ready while its large requests fail.
   */
  boolean yieldsToHistory() {
    return certainty != Certainty.DECLARED
        && kind() != NeedKind.SEPARATE_GPUS
        && kind() != NeedKind.CPU_ARCHITECTURE
        && source.kind() != Source.Kind.CONFIGMAP
        && !(condition instanceof PreferredMemory memory
            && memory.basis() == PreferredMemory.Basis.PEAK);
  }

  public Need asLikely() {
    return new Need(condition, source, Certainty.LIKELY);
  }

  public Need with(Condition changed) {
    return new Need(changed, source, certainty);
  }

  /**
   * Returns whether this need is at least as certain and as strict as {@code other}, which can then
   * be dropped.
   */
  public boolean replaces(Need other) {
    return certainty.compareTo(other.certainty) <= 0 && condition.covers(other.condition);
  }
}
