package io.gpuusher.core.failure;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A row of {@code causes.txt}. Messages use only these words, and never the text of a log.
 *
 * @param covers where the same container is expected to fail again
 * @param canPass the same container may run there next time, after a change that Usher cannot see
 */
public record Cause(
    String name, Blame blame, Covers covers, boolean canPass, String what, String fix) {
  public enum Blame {
    GPU,
    DRIVER,
    NODE
  }

  public enum Covers {
    MODEL,
    /** Every GPU that has no more memory. */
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

  /** Such an error often follows a more precise one, whose cause it must not replace. */
  boolean isVague() {
    return name.equals("gpu-unavailable") || name.equals("gpu-unsupported");
  }

  /** This cause shows only in the kubelet's Events. */
  public boolean isMissingHandler() {
    return name.equals("no-runtime-handler");
  }
}
