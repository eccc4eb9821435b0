package io.gpuusher.webhook;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.cluster.workload.PodSet;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The request of an AdmissionReview.
 *
 * @param object the object under review; null for {@link Subject#OTHER}, unless it is a
 *     ServiceAccount
 * @param before the object before an update; null for a new object
 * @param deadlineNanos the {@link System#nanoTime} by which the reply must be sent, shortly before
 *     the API server gives up
 */
record ReviewRequest(
    String uid,
    String namespace,
    String kind,
    Subject subject,
    boolean dryRun,
    @Nullable Field object,
    @Nullable Field before,
    long deadlineNanos) {
  enum Subject {
    NEW_POD,
    EPHEMERAL_CONTAINERS,
    NEW_CLAIM,
    WORKLOAD,
    OTHER
  }

  private static final String ACCOUNT = "ServiceAccount";
  private static final Fields FIELDS =
      Fields.of("apiVersion", "kind")
          .and(
              "request",
              Fields.of("uid", "kind", "subResource", "operation", "namespace", "dryRun")
                  .and("object", PodSet.FIELDS.plus(ClaimDecoder.FIELDS))
                  .and("oldObject", PodSet.FIELDS));

  /**
   * A workload's patch also changes its managed fields, which are too large to read of each pod.
   */
  private static final Fields WORKLOAD_FIELDS =
      FIELDS.plus(
          Fields.of("kind")
              .and(
                  "request",
                  Fields.of("uid")
                      .and(
                          "object",
                          Fields.of("kind").and("metadata", Fields.of("managedFields")))));

  /** Decodes a request body, and throws {@link BadInput} if it is no AdmissionReview. */
  static ReviewRequest decode(byte[] body, long deadlineNanos) {
    Field request = Json.read(body, FIELDS).get("request").required();
    String uid = request.get("uid").required().text();
    Field type = request.get("kind");
    String kind = isOrAbsent(type.get("kind"), "Pod") ? "Pod" : type.get("kind").text();
    boolean creation =
        isOrAbsent(request.get("operation"), "CREATE")
            && request.get("subResource").text().isEmpty();
    Subject subject = subjectOf(request, kind, creation);
    if (subject == Subject.WORKLOAD) {
      request = Json.read(body, WORKLOAD_FIELDS).get("request");
    }
    boolean ours = subject != Subject.OTHER;
    return new ReviewRequest(
        uid,
        request.get("namespace").text(),
        kind,
        subject,
        request.get("dryRun").bool(false),
        ours || kind.equals(ACCOUNT) ? request.get("object").required() : null,
        ours && !creation ? request.get("oldObject").required() : null,
        deadlineNanos);
  }

  /**
   * Returns whether the object is the ServiceAccount by which a replica marks its release as
   * started. The chart sends the webhook no other ServiceAccount.
   */
  boolean isOfStartedAccount() {
    return kind.equals(ACCOUNT);
  }

  /** Returns how long the reply may still wait for a look-up or for the watch. */
  Duration timeLeft() {
    return Duration.ofNanos(Math.max(1, deadlineNanos - System.nanoTime()));
  }

  private static Subject subjectOf(Field request, String kind, boolean creation) {
    String subResource = request.get("subResource").text();
    if (kind.equals("Pod") && subResource.equals("ephemeralcontainers")) {
      return Subject.EPHEMERAL_CONTAINERS;
    }
    if (creation && kind.equals("Pod")) {
      return Subject.NEW_POD;
    }
    if (creation && kind.equals(ClaimDecoder.CLAIM)) {
      return Subject.NEW_CLAIM;
    }
    String group = BuiltInWorkload.GROUPS.getOrDefault(kind, PodSet.CUSTOM_GROUPS.get(kind));
    boolean update = request.get("operation").text().equals("UPDATE") && subResource.isEmpty();
    return group != null
            && isOrAbsent(request.get("kind").get("group"), group)
            && (creation || update)
        ? Subject.WORKLOAD
        : Subject.OTHER;
  }

  private static boolean isOrAbsent(Field field, String value) {
    return !field.isPresent() || field.text().equals(value);
  }
}
