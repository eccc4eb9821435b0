package io.gpuusher.core.needs;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;

/** Where a need comes from. {@code detail} is cleaned, so it is safe in any message. */
public record Source(Kind kind, String detail) {
  private static final int MAX_DETAIL = 160;
  private static final Source ANONYMOUS = new Source(Kind.IMAGE, "");

  /** In order of precedence. The needs record stores these, so a new source takes the nearest. */
  public enum Kind {
    ANNOTATION,
    RULE,
    ENV,
    ARGUMENT,
    /** An argument or variable whose value another object gives, and may change. */
    CONFIGMAP,
    IMAGE,
    TAG,
    HISTORY
  }

  public Source {
    // kube-scheduler passes its messages to printf.
    detail = Text.plain(detail, MAX_DETAIL).replace('%', '?');
  }

  /** Keeps only what changes a verdict, which is whether the source is a ConfigMap. */
  Source anonymous() {
    return kind == Kind.CONFIGMAP ? new Source(kind, "") : ANONYMOUS;
  }

  /** Declared by a person, rather than inferred. */
  public boolean declared() {
    return kind == Kind.ANNOTATION || kind == Kind.RULE;
  }

  @Override
  public String toString() {
    return switch (kind) {
      case RULE -> "images.rules " + detail;
      case TAG -> "image " + detail;
      case HISTORY -> "history";
      default -> Words.of(kind) + " " + detail;
    };
  }
}
