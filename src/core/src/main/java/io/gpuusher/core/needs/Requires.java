package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.Constraint;
import io.gpuusher.core.gpu.cuda.RequireExpression;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import java.util.Map;

/**
 * Requires that a node satisfy an {@code NVIDIA_REQUIRE_*} expression. The NVIDIA container toolkit
 * refuses to start the container on a node that does not.
 */
public record Requires(RequireExpression expression, boolean relaxed) implements Condition {
  static Requires read(String value, Map<String, String> options) {
    return new Requires(RequireExpression.parse(value), options.containsKey(MinCuda.RELAXED));
  }

  @Override
  public NeedKind kind() {
    return NeedKind.NVIDIA_REQUIRE;
  }

  @Override
  public String value() {
    return expression.toString();
  }

  @Override
  public Map<String, String> options() {
    return relaxed ? Map.of(MinCuda.RELAXED, "true") : Map.of();
  }

  @Override
  public String what() {
    return Text.plain(value(), 80);
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    NodeTerms terms = new NodeTerms(node, relaxed);
    if (expression.evaluate(terms) == Truth.NO) {
      blame(node, terms, findings);
    } else if (expression.evaluate(new NodeTerms(node, false)) != Truth.YES) {
      findings.add(
          ReasonCode.FACT_UNKNOWN,
          Effect.MEDIUM_DOUBT,
          "labels that do not show whether it meets that",
          "use a node that is known to meet it");
    }
  }

  @Override
  public boolean covers(Condition other) {
    return other instanceof Requires same
        && expression.equals(same.expression)
        && (!relaxed || same.relaxed);
  }

  /**
   * Reports the first term that fails in the first alternative, as the toolkit's own message does.
   */
  private void blame(GpuFacts node, NodeTerms terms, Findings findings) {
    Constraint failed =
        expression.alternatives().get(0).stream()
            .filter(term -> terms.apply(term) == Truth.NO)
            .findFirst()
            .orElseThrow();
    String found =
        switch (failed.key()) {
          case ARCH -> "compute capability " + node.capabilities().get(0);
          case BRAND -> "a GPU of another brand";
          case CUDA -> "a driver that supports CUDA " + node.cuda();
          case DRIVER -> "driver " + node.driver();
        };
    findings.unmet(
        failed.key() == Constraint.Key.ARCH
            ? ReasonCode.COMPUTE_CAPABILITY_TOO_LOW
            : ReasonCode.DRIVER_TOO_OLD,
        found,
        "use a node with " + failed + ", or change the NVIDIA_REQUIRE variable");
  }
}
