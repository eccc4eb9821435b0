package io.gpuusher.core.node;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.pod.Pod;
import org.jspecify.annotations.Nullable;

/**
 * One GPU as the agent or a ResourceSlice reports it. A string that is not reported is empty.
 *
 * @param pod the {@code namespace/name} of the pod that holds the GPU
 * @param lost the GPU fell off the bus, or nvidia-smi has stopped answering
 * @param name the name by which DRA claims refer to the GPU
 * @param use how the GPU is used, which {@link PodUse} attributes to pods
 */
public record Device(
    int index,
    String uuid,
    String pod,
    String podUid,
    boolean healthy,
    boolean lost,
    String problem,
    @Nullable Boolean persistenceMode,
    StatedFacts facts,
    String name,
    UseReport use) {
  /** Creates a GPU that is in no ResourceSlice, and whose use is not measured. */
  public Device(
      int index,
      String uuid,
      String pod,
      String podUid,
      boolean healthy,
      boolean lost,
      String problem,
      @Nullable Boolean persistenceMode,
      StatedFacts facts) {
    this(
        index,
        uuid,
        pod,
        podUid,
        healthy,
        lost,
        problem,
        persistenceMode,
        facts,
        "",
        UseReport.NONE);
  }

  /**
   * Merges a device of a ResourceSlice with {@code reported}, the agent's report of the same GPU,
   * if there is one.
   */
  static Device of(SliceDevice device, int index, String uuid, @Nullable Device reported) {
    Device known =
        requireNonNullElse(
            reported, new Device(index, uuid, "", "", true, false, "", null, device.stated()));
    boolean tainted = !device.taint().isEmpty();
    return new Device(
        known.index,
        uuid,
        known.pod,
        known.podUid,
        known.healthy && !tainted,
        known.lost,
        tainted ? "the taint " + device.taint() : known.problem,
        known.persistenceMode,
        known.facts,
        device.name(),
        known.use);
  }

  public Device withUse(UseReport measured) {
    return new Device(
        index, uuid, pod, podUid, healthy, lost, problem, persistenceMode, facts, name, measured);
  }

  public boolean isFree() {
    return pod.isEmpty();
  }

  /**
   * Returns whether a pod on this GPU's node holds it, according to the pod's claims or the agent.
   * The UID, where reported, tells the pod from an earlier pod of the same name.
   */
  public boolean isHeldBy(Pod holder) {
    return holder.demand().claimed().devices().contains(name)
        || (pod.equals(holder.key()) && (podUid.isEmpty() || podUid.equals(holder.uid())));
  }

  Device withoutHolder() {
    return new Device(index, uuid, "", "", healthy, lost, problem, persistenceMode, facts);
  }
}
