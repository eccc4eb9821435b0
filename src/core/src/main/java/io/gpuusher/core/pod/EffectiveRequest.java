package io.gpuusher.core.pod;

/**
 * Computes a pod's effective request of one resource, as Kubernetes does. Containers must be added
 * in the pod's order, because an init container runs beside the sidecars that were declared before
 * it.
 */
public final class EffectiveRequest {
  private long sidecars;
  private long apps;
  private long initPeak;

  public void add(Container.Kind kind, long amount) {
    switch (kind) {
      case INIT -> initPeak = Math.max(initPeak, sidecars + amount);
      case SIDECAR -> sidecars += amount;
      case APP -> apps += amount;
    }
  }

  public long total() {
    return Math.max(initPeak, sidecars + apps);
  }
}
