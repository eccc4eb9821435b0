package io.gpuusher.sandbox;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks a test that starts a {@link RealNode}. The test is skipped without the node's programs, as
 * with {@link NeedsPrograms}. On a machine that allows no user namespaces, it is skipped even in
 * CI.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsRealNode.Condition.class)
public @interface NeedsRealNode {
  /** Looks for the programs, and then tries to create the namespaces. */
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext test) {
      ConditionEvaluationResult programs =
          NeedsPrograms.Condition.evaluate(RealNode.programs(), System.getenv());
      return NeedsPrograms.Condition.announce(
          test,
          programs.isDisabled()
              ? programs
              : RealNode.obstacle().map(ConditionEvaluationResult::disabled).orElse(programs));
    }
  }
}
