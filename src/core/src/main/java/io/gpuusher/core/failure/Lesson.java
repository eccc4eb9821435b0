package io.gpuusher.core.failure;

import io.gpuusher.core.text.Digest;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;

/**
 * A rule learned from a failure: certain pods are expected to fail on certain nodes. The {@code
 * learning} package creates and ends lessons, a Lease stores them for all replicas, and the node
 * filter turns them into refusals and doubts.
 *
 * @param container the digest of the container's spec; empty unless the scope is {@code CONTAINER}
 * @param place the node, or the kind of node, on which the pods are expected to fail
 * @param stated what the error message said that the container needs
 * @param suspended whether the fault appears on so many nodes that the lesson is not applied, since
 *     it would close much of the fleet
 * @param moved whether a pod has already been evicted because of this lesson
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

  /**
   * The pods to which a lesson applies: those with the same container in the same namespace, all
   * GPU pods of the namespace, or all GPU pods of the cluster.
   */
  public enum Scope {
    CONTAINER,
    NAMESPACE,
    CLUSTER
  }

  /**
   * The nodes to which a lesson applies: either one node by name, or all nodes of a GPU model,
   * memory size or driver branch. A component that is empty or zero does not restrict the match.
   *
   * @param memoryMiB if positive, the lesson applies to every GPU of any model that has no more
   *     memory
   * @param setup the digest of the node's boot ID, driver and runtime, whose change ends the lesson
   * @param handler if set, only pods that use this runtime handler fail on the node
   */
  public record Place(
      String model, long memoryMiB, long branch, String node, String setup, String handler) {
    public boolean isNode() {
      return !node.isEmpty();
    }

    /** Returns whether the lesson is about GPU hardware, whatever the node and the driver. */
    public boolean isHardware() {
      return !isNode() && branch == 0;
    }

    /** Returns words for a message, such as {@code Tesla-T4 with driver 535}. */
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
   * @param imageId the SHA-256 digest, in hex, of the image that ran; empty if it is unknown
   * @param ran how long the container ran before it failed
   * @param time when Usher saw the failure
   * @param ended when the container ended, which distinguishes this failure from the pod's next one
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
   * How often the failure has been seen. Counting stops once a further failure would not change the
   * lesson's effect, which spares writes to the store.
   *
   * @param revisions the latest workload revisions that ran out of memory. Pods of any other
   *     revision are only doubted, because a rollout may have fixed the problem
   * @param reopened whether the time for which the node was closed has run out, so that pods may
   *     try it again
   */
  public record Strikes(int count, List<String> revisions, boolean reopened) {}

  /**
   * Returns the ID by which users name the lesson. It depends only on the cause, the scope and the
   * nodes covered, so every replica derives the same ID.
   */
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

  /**
   * Returns whether the lesson refuses nodes. A single failure whose cause may be transient gives
   * only a high doubt, unless the node itself is at fault.
   */
  public boolean refuses() {
    return isNodeFault() || !cause.mayBeTransient() || strikes.count() > 1;
  }

  /** Returns when a faulty node is opened to pods again. Each further failure doubles the wait. */
  public Instant reopens() {
    Duration doubled = FIRST_CLOSURE.multipliedBy(1L << Math.min(strikes.count() - 1, 16));
    return witness.time().plus(Collections.min(List.of(doubled, LONGEST_CLOSURE)));
  }

  /**
   * Describes the nodes that the lesson covers, such as {@code Tesla-T4 and other GPUs below
   * compute capability 8.0}.
   */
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

  /** Tells users how to end the lesson, starting with what a team can do in its own namespace. */
  public String howToLift() {
    String byTeam =
        isNodeFault()
            ? "Usher tries the node again at " + reopens()
            : isAboutMemory()
                ? "kubectl rollout restart lets pods try again, and any change to the container lifts this"
                : "any change to the container, as by kubectl set env, lifts this";
    return byTeam + "; an administrator can run usher failures --forget " + id();
  }

  /** Returns the fix for the failure, followed by {@link #howToLift}. */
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

  /** Returns this lesson narrowed to the GPU pods of the namespace in which it was learned. */
  public Lesson forItsNamespace() {
    return new Lesson(
        cause, Scope.NAMESPACE, namespace, "", place, stated, witness, strikes, suspended, moved);
  }
}
