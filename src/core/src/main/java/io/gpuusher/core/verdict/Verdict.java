package io.gpuusher.core.verdict;

import io.gpuusher.core.verdict.ReasonCode.Distance;
import java.util.ArrayList;
import java.util.List;

/** All the reasons against one node for one pod. A node without any fits. */
public record Verdict(List<Reason> reasons) {
  public static final Verdict FITS = new Verdict(List.of());

  public static Verdict of(Reason reason) {
    return new Verdict(List.of(reason));
  }

  public boolean fitsNow() {
    return isMilderThan(Effect.WAITS);
  }

  public boolean fitsWhenEmpty() {
    return isMilderThan(Effect.REFUSES);
  }

  public boolean isMilderThan(Effect effect) {
    for (Reason reason : reasons) {
      if (reason.effect().compareTo(effect) >= 0) {
        return false;
      }
    }
    return true;
  }

  /** Returns whether the pod is likely to fail on the node, though nothing proves that it will. */
  public boolean hasHighDoubt() {
    return reasons.stream().anyMatch(it -> it.effect() == Effect.HIGH_DOUBT);
  }

  public List<Reason> doubts() {
    return reasons.stream().filter(it -> it.effect().isDoubt()).toList();
  }

  /**
   * Returns the reasons that keep the pod off the node, or that would in the mode {@code enforce}.
   */
  public List<Reason> objections() {
    return reasons.stream().filter(it -> !it.effect().isDoubt()).toList();
  }

  /**
   * Returns whether some objection rests on a known fact of the node, and not only on a missing
   * fact.
   */
  public boolean provenUnfit() {
    return objections().stream().anyMatch(it -> !it.code().equals(ReasonCode.FACT_UNKNOWN));
  }

  public Distance distance() {
    return decisive().stream().map(Reason::distance).findFirst().orElse(Distance.BUSY);
  }

  /**
   * Returns the objections of the greatest {@link Distance}. That a node is also busy does not
   * matter to a pod that cannot run there.
   */
  public List<Reason> decisive() {
    boolean fits = fitsNow();
    List<Reason> binding =
        objections().stream().filter(it -> fits || it.effect() != Effect.UNENFORCED).toList();
    return binding.stream()
        .filter(
            it ->
                binding.stream().noneMatch(other -> other.distance().compareTo(it.distance()) > 0))
        .toList();
  }

  public Verdict and(List<Reason> more) {
    if (more.isEmpty()) {
      return this;
    }
    List<Reason> all = new ArrayList<>(reasons);
    all.addAll(more);
    return new Verdict(List.copyOf(all));
  }
}
