package io.gpuusher.core.workload.model;

import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A repository of a model hub.
 *
 * @param revision empty for the default one
 */
public record ModelRef(String repository, String revision) {
  private static final Pattern REPOSITORY = Pattern.compile("\\w[\\w.-]{0,95}/\\w[\\w.-]{0,95}");
  private static final Pattern REVISION = Pattern.compile("(?:\\w[\\w./-]{0,127})?");

  /** Empty for a path, and for a name that no hub would have. */
  public static Optional<ModelRef> parse(String name, String revision) {
    boolean valid =
        REPOSITORY.matcher(name).matches()
            && REVISION.matcher(revision).matches()
            && !(name + revision).contains("..");
    return valid ? Optional.of(new ModelRef(name, revision)) : Optional.empty();
  }
}
