package io.gpuusher.core.verdict;

import io.gpuusher.core.verdict.ReasonCode.Distance;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All the reasons against one node for one pod. A node without any fits. Thousands of nodes may
 * share one verdict, and reports sort and group the nodes by it, so a verdict remembers its hash
 * and its decisive reasons. It is immutable otherwise, and any thread may use it.
 */
public final class Verdict {
  public static final Verdict FITS = new Verdict(List.of());

  private final List<Reason> reasons;
  private volatile @Nullable List<Reason> decisive;
  private int hash;

  public Verdict(List<Reason> reasons) {
    this.reasons = reasons;
  }

  public List<Reason> reasons() {
    return reasons;
  }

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
    return decisive().isEmpty() ? Distance.BUSY : decisive().get(0).distance();
  }

  /**
   * Returns the objections of the greatest {@link Distance}. That a node is also busy does not
   * matter to a pod that cannot run there.
   */
  public List<Reason> decisive() {
    List<Reason> known = decisive;
    if (known == null) {
      known = findDecisive();
      decisive = known;
    }
    return known;
  }

  private List<Reason> findDecisive() {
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

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Verdict verdict && reasons.equals(verdict.reasons);
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = reasons.hashCode();
    }
    return hash;
  }

  @Override
  public String toString() {
    return reasons.toString();
  }
}
