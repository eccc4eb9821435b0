package io.gpuusher.core.failure;

import io.gpuusher.core.text.Digest;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * Which pods are expected to fail where, and the failure that showed it.
 *
 * @param container the digest of the container; empty unless the scope is {@code CONTAINER}
 * @param stated what the error said that the container needs
 * @param suspended so many nodes seem to have the fault that it closes none
 * @param moved a pod has been evicted for it
 */
public record Lesson(
    Cause cause,
    Scope scope,
    String namespace,
    String container,
    Place place,
    StatedNeed stated,
    Witness witness,
    Strikes strikes,
    boolean suspended,
    boolean moved) {
  private static final Duration FIRST_CLOSURE = Duration.ofSeconds(30);
  public static final Duration LONGEST_CLOSURE = Duration.ofHours(1);

  /** Whom it keeps away. */
  public enum Scope {
    CONTAINER,
    NAMESPACE,
    CLUSTER
  }

  /**
   * One node, or else a kind of node. What is empty or zero does not count.
   *
   * @param memoryMiB if it is set, the place is every GPU with no more memory, of any model
   * @param setup the digest of the node's boot, driver and runtime
   * @param handler only pods of this runtime handler fail there
   */
  public record Place(
      String model, long memoryMiB, long branch, String node, String setup, String handler) {
    public boolean isNode() {
      return !node.isEmpty();
    }

    /** Whether it is a model, under any driver. */
    public boolean isHardware() {
      return !isNode() && branch == 0;
    }

    /** Such as {@code Tesla-T4 with driver 535}. */
    public String describe() {
      if (isNode()) {
        return "node " + node;
      }
      return branch == 0 ? model : (model.isEmpty() ? "" : model + " with ") + "driver " + branch;
    }
  }

  /**
   * The pod whose failure last changed the lesson.
   *
   * @param imageId the SHA-256, in hex, of what its image's name stood for; empty when unknown
   * @param ran how long its container had run
   * @param time when Usher saw the failure
   * @param ended when the container ended, which tells this failure from the pod's next one
   */
  public record Witness(
      String pod,
      String uid,
      String image,
      String imageId,
      Duration ran,
      Instant time,
      Instant ended) {}

  /**
   * How often the failure has been seen. Counting stops once another failure would change nothing.
   *
   * @param revisions the latest revisions of workloads that ran out of memory; only their pods are
   *     refused
   * @param reopened the node's closure has run out, so pods may try it
   */
  public record Strikes(int count, List<String> revisions, boolean reopened) {}

  /** The same for every replica, and for every pod that teaches the same. */
  public String id() {
    return Digest.of(
            List.of(
                cause.name(),
                scope.name(),
                namespace,
                container,
                place.model(),
                "" + place.memoryMiB(),
                "" + place.branch(),
                place.node(),
                place.setup(),
                place.handler()))
        .substring(0, 10);
  }

  public boolean isNodeFault() {
    return cause.blame() == Cause.Blame.NODE;
  }

  public boolean isAboutMemory() {
    return cause.covers() == Cause.Covers.MEMORY;
  }

  public boolean isInForce() {
    return !suspended && !strikes.reopened();
  }

  /** False while the evidence supports only a high doubt. */
  public boolean refuses() {
    return isNodeFault() || !cause.canPass() || strikes.count() > 1;
  }

  /** When a node with a fault is tried again. Each strike doubles the time. */
  public Instant reopens() {
    Duration doubled = FIRST_CLOSURE.multipliedBy(1L << Math.min(strikes.count() - 1, 16));
    return witness.time().plus(Collections.min(List.of(doubled, LONGEST_CLOSURE)));
  }

  /** The nodes that it covers, such as {@code Tesla-T4 and GPUs below compute capability 8.0}. */
  public String where() {
    if (place.memoryMiB() > 0) {
      return stated.memoryMiB() > 0
          ? place.model() + " and other GPUs with less than " + stated.memoryMiB() + " MiB"
          : place.model() + " and other GPUs with no more memory";
    }
    return place.describe()
        + (stated.capability() == null
            ? ""
            : " and other GPUs below compute capability " + stated.capability());
  }

  /** What lifts the lesson, first for a team with rights to its namespace alone. */
  public String howToLift() {
    String byTeam =
        isNodeFault()
            ? "Usher tries the node again at " + reopens()
            : isAboutMemory()
                ? "kubectl rollout restart lets pods try again, and any change to the container lifts this"
                : "any change to the container, as by kubectl set env, lifts this";
    return byTeam + "; an administrator can run usher failures --forget " + id();
  }

  /** The fix for the failure, and then {@link #howToLift}. */
  public String advice() {
    return cause.fix() + "; " + howToLift();
  }

  public Lesson with(boolean isSuspended, boolean hasMoved) {
    return new Lesson(
        cause, scope, namespace, container, place, stated, witness, strikes, isSuspended, hasMoved);
  }

  public Lesson with(Witness latest, Strikes counted) {
    return new Lesson(
        cause, scope, namespace, container, place, stated, latest, counted, suspended, moved);
  }

  /** The same lesson for the GPU pods of its own namespace only. */
  public Lesson forItsNamespace() {
    return new Lesson(
        cause, Scope.NAMESPACE, namespace, "", place, stated, witness, strikes, suspended, moved);
  }
}
