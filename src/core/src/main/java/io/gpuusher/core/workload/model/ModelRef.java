package io.gpuusher.core.workload.model;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A repository on a model hub.
 *
 * @param revision the branch, tag or commit, or empty for the default branch
 */
public record ModelRef(String repository, String revision) {
  private static final Pattern REPOSITORY = Pattern.compile("\\w[\\w.-]{0,95}/\\w[\\w.-]{0,95}");
  private static final Pattern REVISION = Pattern.compile("(?:\\w[\\w./-]{0,127})?");

  /** Returns empty for a file path, and for a name that is not valid on a hub. */
  public static Optional<ModelRef> parse(String name, String revision) {
    boolean valid =
        REPOSITORY.matcher(name).matches()
            && REVISION.matcher(revision).matches()
            && !(name + revision).contains("..");
    return valid ? Optional.of(new ModelRef(name, revision)) : Optional.empty();
  }
}
