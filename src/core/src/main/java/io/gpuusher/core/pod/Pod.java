package io.gpuusher.core.pod;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A pod or a pod template, reduced to the fields that Usher reads.
 *
 * @param name may be empty at admission and in a template, as may {@code uid} and {@code
 *     resourceVersion}
 * @param annotations only Usher's own annotations, the {@link EvictionMarks}, and those that mark a
 *     pod group or a mirror pod
 */
public record Pod(
    String namespace,
    String name,
    String uid,
    String resourceVersion,
    Map<String, String> labels,
    Map<String, String> annotations,
    @Nullable Owner owner,
    PodSpec spec,
    PodStatus status) {
  public static final String MIRROR_ANNOTATION = "kubernetes.io/config.mirror";

  /** The controller of a pod. */
  public record Owner(String kind, String name, String uid) {}

  /** Returns {@code namespace/name}. */
  public String key() {
    return namespace + "/" + name;
  }

  public GpuDemand demand() {
    return spec.demand();
  }

  public boolean isGpuPod() {
    return demand().total() > 0;
  }

  public boolean isMirror() {
    return annotations.containsKey(MIRROR_ANNOTATION);
  }

  public boolean isOfDaemonSet() {
    return owner != null && owner.kind().equals("DaemonSet");
  }

  public boolean isBound() {
    return !spec.nodeName().isEmpty();
  }

  /**
   * Returns whether the pod's requests count against its node. As in kube-scheduler, those of a
   * terminating pod still do.
   */
  public boolean holdsResources() {
    return isBound() && !status.finished();
  }

  public boolean isWaiting() {
    return !isBound() && !status.finished() && status.deletion() == null;
  }

  public Pod withUid(String changed) {
    return new Pod(
        namespace, name, changed, resourceVersion, labels, annotations, owner, spec, status);
  }

  public Pod withResourceVersion(String changed) {
    return new Pod(namespace, name, uid, changed, labels, annotations, owner, spec, status);
  }

  public Pod withLabels(Map<String, String> changed) {
    return new Pod(
        namespace, name, uid, resourceVersion, changed, annotations, owner, spec, status);
  }

  public Pod withOwner(@Nullable Owner changed) {
    return new Pod(
        namespace, name, uid, resourceVersion, labels, annotations, changed, spec, status);
  }

  public Pod withStatus(PodStatus changed) {
    return new Pod(
        namespace, name, uid, resourceVersion, labels, annotations, owner, spec, changed);
  }

  public Pod withAnnotations(Map<String, String> changed) {
    return new Pod(namespace, name, uid, resourceVersion, labels, changed, owner, spec, status);
  }

  public Pod withSpec(PodSpec changed) {
    return new Pod(
        namespace, name, uid, resourceVersion, labels, annotations, owner, changed, status);
  }

  /** Returns whether the pod has GPUs, or has unresolved claims that may turn out to hold some. */
  public boolean mayBeGpuPod() {
    return isGpuPod() || spec.claims().stream().anyMatch(it -> it.found() == null);
  }
}
