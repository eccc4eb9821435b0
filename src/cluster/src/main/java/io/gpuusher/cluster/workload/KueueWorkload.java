package io.gpuusher.cluster.workload;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.QueueRequest;
import io.gpuusher.format.json.Field;
import java.util.Set;

/** A workload of any kind as Kueue sees it. The webhook, explain and doctor ask for its queue. */
public record KueueWorkload(String kind, Field object) {
  /** Kueue queues an object of these kinds as a whole, and not the objects that it creates. */
  private static final Set<String> QUEUED_OWNERS =
      Set.of("AppWrapper", "TrainJob", "RayService", "StatefulSet", "Pod");

  /**
   * Returns the LocalQueue to which the workload is submitted. It is empty also where Kueue will
   * not choose a flavor from this object: a prebuilt Workload, or the object's owner, decides then.
   */
  public String localQueue() {
    Field metadata =
        (kind.equals("CronJob") ? object.get("spec").get("jobTemplate") : object).get("metadata");
    boolean prebuilt =
        metadata.get("labels").get(QueueRequest.PREBUILT_WORKLOAD).isPresent()
            || metadata.get("annotations").get(QueueRequest.PREBUILT_WORKLOAD).isPresent();
    boolean ownerIsQueued =
        metadata.get("ownerReferences").items().stream()
            .map(owner -> owner.get("kind").text())
            .anyMatch(it -> QUEUED_OWNERS.contains(it) || PodSet.CUSTOM_GROUPS.containsKey(it));
    return prebuilt || ownerIsQueued
        ? ""
        : metadata.get("labels").get(QueueRequest.QUEUE_LABEL).text();
  }

  /**
   * Whether Kueue chooses the flavors from this object's templates, before any pod exists. It
   * chooses for each pod of a Deployment and each Job of a CronJob, which pass the webhook first.
   */
  public boolean isQueuedByTemplate() {
    return !localQueue().isEmpty()
        && (kind.equals("Job")
            || kind.equals("StatefulSet")
            || PodSet.CUSTOM_GROUPS.containsKey(kind));
  }

  /** Returns one of the workload's templates with its {@link QueueRequest}, if it has a queue. */
  public Pod queued(Pod template, int pods) {
    return queued(template, kind, localQueue(), pods);
  }

  /** Does the same without the object. Kueue admits the pods of a Deployment one by one. */
  public static Pod queued(Pod template, String kind, String localQueue, int pods) {
    return QueueRequest.asQueued(template, localQueue, kind.equals("Deployment") ? 1 : pods);
  }
}
