package io.gpuusher.core.needs;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;

/**
 * Where Usher found a need, such as an annotation or an image. The constructor shortens and cleans
 * {@code detail}, which pod authors control, so that it is safe in any message.
 */
public record Source(Kind kind, String detail) {
  private static final int MAX_DETAIL = 160;
  private static final String SETTINGS_IN = "settings in ";
  private static final Source ANONYMOUS = new Source(Kind.IMAGE, "");

  /**
   * The kinds of source, in order of precedence. The needs record stores these names, so a new
   * source of needs should use the closest existing kind.
   */
  public enum Kind {
    ANNOTATION,
    RULE,
    ENV,
    ARGUMENT,
    /** An argument or variable whose value comes from a ConfigMap, and so may change later. */
    CONFIGMAP,
    IMAGE,
    TAG,
    HISTORY
  }

  public Source {
    // kube-scheduler uses an extender's message as a printf format, so a percent sign would garble
    // it.
    detail = Text.plain(detail, MAX_DETAIL).replace('%', '?');
  }

  /** Returns a source that names ConfigMaps or a RayService, and quotes nothing from them. */
  public static Source settingsIn(String objects) {
    return new Source(Kind.CONFIGMAP, SETTINGS_IN + objects);
  }

  /** Returns whether {@link #settingsIn} made this source, which then names no model. */
  boolean namesOnlyObjects() {
    return kind == Kind.CONFIGMAP && detail.startsWith(SETTINGS_IN);
  }

  /**
   * Returns a source that keeps only what affects a verdict, which is whether it is a ConfigMap.
   */
  Source anonymous() {
    return kind == Kind.CONFIGMAP ? new Source(kind, "") : ANONYMOUS;
  }

  /** Returns whether a person declared the need, as opposed to Usher inferring it. */
  public boolean declared() {
    return kind == Kind.ANNOTATION || kind == Kind.RULE;
  }

  @Override
  public String toString() {
    return switch (kind) {
      case RULE -> "images.rules " + detail;
      case TAG -> "image " + detail;
      case HISTORY -> "history";
      default -> namesOnlyObjects() ? detail : Words.of(kind) + " " + detail;
    };
  }
}
