package io.gpuusher.core.failure;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A known reason why GPU containers fail, read from a row of {@code causes.txt}. Messages about a
 * failure use only the words of that row, so text from a container's log never reaches them.
 *
 * @param covers the nodes on which the same container is expected to fail again
 * @param mayBeTransient whether the same container may succeed there next time, after a change that
 *     Usher cannot see
 * @param what a sentence that says what happened
 */
public record Cause(
    String name, Blame blame, Covers covers, boolean mayBeTransient, String what, String fix) {
  public enum Blame {
    GPU,
    DRIVER,
    NODE
  }

  public enum Covers {
    MODEL,
    /** Every GPU that has no more memory than the GPU on which the container failed. */
    MEMORY,
    BRANCH,
    MODEL_AND_BRANCH,
    NODE,
    NOTHING
  }

  private static final Map<String, Cause> BY_NAME =
      DataFile.rows(Cause.class, "causes.txt").stream()
          .map(
              row ->
                  new Cause(
                      row.get(0),
                      Words.parse(Blame.class, row.get(1)),
                      Words.parse(Covers.class, row.get(2)),
                      row.get(3).equals("passes"),
                      row.get(4),
                      row.get(5)))
          .collect(Collectors.toUnmodifiableMap(Cause::name, cause -> cause));

  public static Collection<Cause> all() {
    return BY_NAME.values();
  }

  public static Optional<Cause> named(String name) {
    return Optional.ofNullable(BY_NAME.get(name));
  }

  /**
   * Returns whether this is a generic error. Such an error often follows a more precise one in a
   * log, and must not replace it as the cause.
   */
  boolean isVague() {
    return name.equals("gpu-unavailable") || name.equals("gpu-unsupported");
  }

  /**
   * Returns whether the node lacks the runtime handler, a cause that shows only in the kubelet's
   * Events.
   */
  public boolean isMissingHandler() {
    return name.equals("no-runtime-handler");
  }
}
