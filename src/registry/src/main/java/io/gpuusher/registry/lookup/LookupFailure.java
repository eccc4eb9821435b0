package io.gpuusher.registry.lookup;

import static java.util.Objects.requireNonNullElse;

import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilderException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeoutException;

/**
 * The reason why a look-up failed. The message is logged and shown to pod authors, so it must hold
 * no secret and no signed URL.
 */
public final class LookupFailure extends RuntimeException {
  private final LookupOutcome outcome;
  private final Duration retryAfter;

  public LookupFailure(LookupOutcome outcome, String message) {
    this(outcome, message, Duration.ZERO);
  }

  LookupFailure(LookupOutcome outcome, String message, Duration retryAfter) {
    super(message, null, false, false);
    this.outcome = outcome;
    this.retryAfter = retryAfter;
  }

  public static boolean is(Throwable cause, LookupOutcome... outcomes) {
    return cause instanceof LookupFailure failure && List.of(outcomes).contains(failure.outcome);
  }

  public static LookupFailure unreadable(String message) {
    return new LookupFailure(LookupOutcome.UNREADABLE, message);
  }

  /**
   * Returns the cause if it is already a look-up failure. Any other exception of an HTTP exchange
   * becomes {@code UNREACHABLE}.
   */
  static LookupFailure of(Throwable cause, String host) {
    if (cause instanceof LookupFailure failure) {
      return failure;
    }
    return new LookupFailure(
        LookupOutcome.UNREACHABLE,
        "cannot reach %s: %.200s".formatted(host, detail(cause).replaceAll("\\p{Cntrl}", " ")));
  }

  private static String detail(Throwable cause) {
    for (Throwable link = cause; link != null; link = link.getCause()) {
      if (link instanceof CertPathBuilderException) {
        return "no known authority signed its certificate; name yours in images.caFile";
      }
      if (link.getCause() == null && link instanceof GeneralSecurityException) {
        return "its certificate is not valid: " + link.getMessage();
      }
    }
    return cause instanceof TimeoutException
        ? "no answer in time"
        : requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
  }

  LookupOutcome outcome() {
    return outcome;
  }

  /** Returns how long a rate-limiting server asked its client to wait. */
  Duration retryAfter() {
    return retryAfter;
  }
}
