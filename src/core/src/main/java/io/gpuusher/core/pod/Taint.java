package io.gpuusher.core.pod;

/** A node's taint. */
public record Taint(String key, String value, String effect) {
  public static final Taint CORDON =
      new Taint("node.kubernetes.io/unschedulable", "", "NoSchedule");
  public static final Taint NOT_READY = new Taint("node.kubernetes.io/not-ready", "", "NoSchedule");
  public static final Taint UNREACHABLE =
      new Taint("node.kubernetes.io/unreachable", "", "NoSchedule");

  /** The key of the taint with which {@code usher defrag --apply} holds a node for a while. */
  public static final String DEFRAG_KEY = "gpu-usher.io/defrag";

  public boolean repels() {
    return effect.equals("NoSchedule") || effect.equals("NoExecute");
  }

  @Override
  public String toString() {
    return key + (value.isEmpty() ? "" : "=" + value) + ":" + effect;
  }
}
