package io.gpuusher.core.node;

/** What one unit of a GPU resource is: a whole card, a MIG slice, or a replica of a shared card. */
public enum Sharing {
  /** A whole card. */
  NONE,
  MIG,
  TIME_SLICING,
  MPS;

  /** Returns whether two units may be the same piece of hardware. */
  public boolean isReplicated() {
    return this == TIME_SLICING || this == MPS;
  }

  /** Returns a phrase that completes "the node has". */
  public String describe() {
    return switch (this) {
      case NONE -> "whole GPUs";
      case MIG -> "MIG slices, of which a process sees only one";
      case TIME_SLICING -> "GPUs shared by time-slicing";
      case MPS -> "GPUs shared by MPS";
    };
  }
}
