package io.gpuusher.extender;

import java.util.Locale;

/** The calls that kube-scheduler makes to the extender. Each is served at the path of its name. */
enum Verb {
  FILTER,
  PRIORITIZE,
  PREEMPT;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
