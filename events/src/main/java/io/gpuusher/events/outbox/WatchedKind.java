package io.gpuusher.events.outbox;

/**
 * The two watches from which events are derived. Resource versions are ordered within one watch,
 * but not between them. The names are stored in the outbox.
 */
public enum WatchedKind {
  PODS,
  NODES
}
