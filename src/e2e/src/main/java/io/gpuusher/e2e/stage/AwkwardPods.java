package io.gpuusher.e2e.stage;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Unusual pods and statuses that Kubernetes accepts. Tests and the soak use them to check that such
 * pods do not break Usher's decoding or its event stream.
 */
public final class AwkwardPods {
  /** The ways in which a pod can fail without a record of when its container ended. */
  public enum Loss {
    /** The pod garbage collector has found that the pod's node is gone. */
    NODE_DELETED("DeletionByPodGC", "{running: {}}"),
    /** The kubelet has evicted the pod, and could not find its container. */
    EVICTED(
        "TerminationByKubelet", "{terminated: {exitCode: 137, reason: ContainerStatusUnknown}}");

    private final String reason;
    private final String state;

    Loss(String reason, String state) {
      this.reason = reason;
      this.state = state;
    }

    /**
     * Returns a patch for the pod's status.
     *
     * @param initEnded when the init container ended, or null for a pod without an init container
     * @param disrupted the time of the condition DisruptionTarget, or null for a status without
     *     that condition
     */
    public String status(@Nullable Instant initEnded, @Nullable Instant disrupted) {
      return "status: {phase: Failed, containerStatuses: [{name: main, state: "
          + state
          + "}]"
          + (initEnded == null
              ? ""
              : ", initContainerStatuses: [{name: init, state: {terminated: {exitCode: 0, finishedAt: '%s'}}}]"
                  .formatted(initEnded))
          + (disrupted == null
              ? ""
              : ", conditions: [{type: DisruptionTarget, status: 'True', reason: %s, lastTransitionTime: '%s'}]"
                  .formatted(reason, disrupted))
          + "}";
    }
  }

  private AwkwardPods() {}

  public static PodJson withInit(PodJson pod) {
    return pod.spec("initContainers: [{name: init, image: example.test/init:1}]");
  }

  /**
   * Gives the pod an owner with so long a name that two copies of it exceed Kafka's limit for a
   * record.
   */
  public static PodJson withHugeOwner(PodJson pod) {
    pod.owner("batch/v1", "Job", "job");
    pod.json().withObject("/metadata/ownerReferences/0").put("name", "x".repeat(600_000));
    return pod;
  }

  /**
   * Returns a merge patch that gives any object managed fields which nest 600 levels deep and
   * include a very long name.
   */
  public static String deepManagedFields() {
    String nest =
        "{\"f:%s\":{},".formatted("n".repeat(60_000)) + "\"f:a\":{".repeat(600) + "}".repeat(601);
    return """
        {"metadata": {"managedFields": [{"manager": "deep", "operation": "Update",
          "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": %s}]}}"""
        .formatted(nest);
  }
}
