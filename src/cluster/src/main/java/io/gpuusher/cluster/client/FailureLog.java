package io.gpuusher.cluster.client;

import io.fabric8.kubernetes.client.KubernetesClientException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Logs the failures of an activity that is retried, without a line for every attempt. It warns of
 * the first failure, reminds once a minute, and says when the activity works again. One thread
 * reports to it, and any thread may ask {@link #isFailing}.
 */
public final class FailureLog {
  private static final Logger LOG = LoggerFactory.getLogger(FailureLog.class);
  private static final Duration REMINDER = Duration.ofMinutes(1);

  /** A new cause is logged sooner, but not at once, since some causes differ at every attempt. */
  private static final Duration NEW_CAUSE = Duration.ofSeconds(5);

  private final String activity;
  private volatile @Nullable String loggedCause;
  private long loggedAtNanos;

  /** The activity completes the sentence "cannot ...", as in "send events". */
  public FailureLog(String activity) {
    this.activity = activity;
  }

  public boolean isFailing() {
    return loggedCause != null;
  }

  public void succeeded() {
    if (isFailing()) {
      loggedCause = null;
      LOG.info("can {} again", activity);
    }
  }

  public void failed(String cause) {
    warn(cause, null);
  }

  /**
   * Reports an exception. Its stack trace is logged only if it points to a bug, not to an outage.
   */
  public void failed(Throwable failure) {
    boolean unchecked = failure instanceof RuntimeException || failure instanceof Error;
    boolean bug = unchecked && !(failure instanceof KubernetesClientException);
    String message = failure.getMessage();
    warn(
        unchecked || message == null ? KubernetesClients.explain(failure) : message,
        bug ? failure : null);
  }

  private void warn(String cause, @Nullable Throwable trace) {
    Duration quiet = cause.equals(loggedCause) ? REMINDER : NEW_CAUSE;
    if (!isFailing() || System.nanoTime() - loggedAtNanos > quiet.toNanos()) {
      loggedCause = cause;
      loggedAtNanos = System.nanoTime();
      LOG.atWarn().addKeyValue("cause", cause).setCause(trace).log("cannot {}; retrying", activity);
    }
  }
}
