package io.gpuusher.core.needs;

import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.verdict.Reason;
import java.util.List;

/** One thing that a pod needs of its node. */
public record Need(Condition condition, Source source, Certainty certainty) {
  /** Declared or proven, as its source is. */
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

  /** Such as {@code needs CUDA 12.4 (image nvidia/cuda:12.4.1-runtime)}. */
  public String describe() {
    return (certainty == Certainty.LIKELY ? "likely needs " : "needs ")
        + condition.what()
        + " ("
        + source
        + ")";
  }

  /** The characters that it takes to record. */
  public int length() {
    return value().length() + condition.options().values().stream().mapToInt(String::length).sum();
  }

  public List<Reason> check(GpuDemand demand, GpuFacts node) {
    var findings = new Findings(this);
    condition.check(demand, node, findings);
    return findings.reasons();
  }

  /**
   * Whether a good run of the same container on a GPU model disproves this need there. It does not
   * overrule a person, tell how a node shares its cards, or cover a ConfigMap that has changed
   * since.
   */
  public boolean yieldsToHistory() {
    return certainty != Certainty.DECLARED
        && kind() != NeedKind.SEPARATE_GPUS
        && source.kind() != Source.Kind.CONFIGMAP;
  }

  public Need asLikely() {
    return new Need(condition, source, Certainty.LIKELY);
  }

  public Need with(Condition changed) {
    return new Need(changed, source, certainty);
  }

  /** Whether {@code other} would add nothing beside this. */
  public boolean replaces(Need other) {
    return certainty.compareTo(other.certainty) <= 0 && condition.covers(other.condition);
  }
}
