package io.gpuusher.core.needs;

/**
 * How much Usher changes a pod and its placement. The pod's annotation takes precedence over the
 * namespace's label, and that over the cluster's setting.
 */
public enum Mode {
  ENFORCE,
  /**
   * The pod gets the runtime class, tolerations and scores, but no required affinity and no
   * refusals.
   */
  WARN,
  /** Usher only records the pod's needs. */
  AUDIT;

  /** The key of both the pod annotation and the namespace label that set the mode. */
  public static final String KEY = "gpu-usher.io/mode";
}
