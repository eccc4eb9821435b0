package io.gpuusher.sandbox;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks a test that needs programs which the sandbox cannot install. Without those programs the
 * test is skipped, unless the variable CI is set.
 */
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@ExtendWith(NeedsPrograms.Condition.class)
public @interface NeedsPrograms {
  String[] value();

  /** Looks for the programs on the PATH. */
  final class Condition implements ExecutionCondition {
    @Override
    public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext test) {
      List<String> needed =
          test.getElement()
              .map(element -> element.getAnnotation(NeedsPrograms.class))
              .map(needs -> List.of(needs.value()))
              .orElse(List.of());
      return announce(test, evaluate(needed, System.getenv()));
    }

    static ConditionEvaluationResult announce(
        ExtensionContext test, ConditionEvaluationResult result) {
      if (result.isDisabled()) {
        // Maven counts the skipped tests but does not print the reason.
        System.err.println(
            "Skipping " + test.getDisplayName() + ": " + result.getReason().orElseThrow());
      }
      return result;
    }

    static ConditionEvaluationResult evaluate(
        List<String> needed, Map<String, String> environment) {
      var binaries = new Binaries(environment, Release::official);
      List<String> missing =
          needed.stream().filter(program -> binaries.onPath(program).isEmpty()).toList();
      return missing.isEmpty() || environment.containsKey("CI")
          ? ConditionEvaluationResult.enabled(null)
          : ConditionEvaluationResult.disabled("not on the PATH: " + String.join(", ", missing));
    }
  }
}
