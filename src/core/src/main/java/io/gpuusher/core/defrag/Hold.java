package io.gpuusher.core.defrag;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.pod.Toleration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The taint with which {@code usher defrag --apply} keeps new pods off a node while it moves pods.
 * A taint works under every scheduler, and without Usher's service. Its value says for which pod it
 * was set and until when, so that anybody can tell a hold that has outlived its command.
 *
 * @param pod the start of the waiting pod's UID
 */
public record Hold(String pod, Instant until) {
  public static final String KEY = Taint.DEFRAG_KEY;

  /** Tolerates every hold. Plans ignore holds, because those end before or with the plan. */
  static final Toleration ANY = new Toleration(KEY, true, "", "", null);

  private static final Pattern VALUE = Pattern.compile("(\\w+)-until-(\\d{1,12})");
  private static final int UID_CHARACTERS = 8;

  public static Hold forPod(Pod waiting, Instant until) {
    String uid = waiting.uid().replaceAll("\\W", "");
    return new Hold(
        uid.substring(0, Math.min(UID_CHARACTERS, uid.length())),
        Instant.ofEpochSecond(until.getEpochSecond()));
  }

  /** Reads a taint that has the hold's key. One whose value cannot be read counts as expired. */
  public static Optional<Hold> of(Taint taint) {
    if (!taint.key().equals(KEY)) {
      return Optional.empty();
    }
    Matcher value = VALUE.matcher(taint.value());
    return Optional.of(
        value.matches()
            ? new Hold(value.group(1), Instant.ofEpochSecond(Long.parseLong(value.group(2))))
            : new Hold("", Instant.EPOCH));
  }

  /** Returns whether the pod tolerates every taint, so that no hold can keep it off a node. */
  static boolean isIgnoredBy(Pod pod) {
    return pod.spec()
        .constraints()
        .untolerated(List.of(new Taint(KEY, "", "NoSchedule")))
        .isEmpty();
  }

  /**
   * Returns the hold that replaces this one on a node to which a successor is sent back. Its taint
   * has another value, so a toleration of it opens no other node.
   */
  public Hold forReturn() {
    return new Hold(pod + "_back", until);
  }

  public Taint taint() {
    return new Taint(KEY, pod + "-until-" + until.getEpochSecond(), "NoSchedule");
  }

  public boolean hasExpired(Instant now) {
    return now.isAfter(until);
  }
}
