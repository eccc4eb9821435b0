package io.gpuusher.events.model;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/**
 * The types of event. Consumers depend on them, so a type may gain fields but never loses or
 * changes one.
 */
public enum EventType {
  POD_OBSERVED("pod.observed"),
  POD_UNSCHEDULABLE("pod.unschedulable"),
  POD_PLACED("pod.placed"),
  POD_ALLOCATED("pod.allocated"),
  POD_FAILED("pod.failed"),
  POD_RELEASED("pod.released"),
  POD_CANCELLED("pod.cancelled"),
  NODE_CHANGED("node.changed"),
  STREAM_GAP("stream.gap"),
  STREAM_SNAPSHOT("stream.snapshot");

  private final String shortName;
  private final String wireName;

  EventType(String shortName) {
    this.shortName = shortName;
    this.wireName = "io.gpuusher." + shortName + ".v1";
  }

  /** Returns the name that people use, such as {@code pod.placed}. */
  public String shortName() {
    return shortName;
  }

  /** Returns the CloudEvents {@code type}, such as {@code io.gpuusher.pod.placed.v1}. */
  public String wireName() {
    return wireName;
  }

  /** Accepts {@code placed}, {@code pod.placed}, {@code pod.placed.v1} and the full type. */
  public static Optional<EventType> named(String name) {
    String wanted = "." + name.strip().toLowerCase(Locale.ROOT);
    return Arrays.stream(values())
        .filter(
            type ->
                ("." + type.shortName).endsWith(wanted)
                    || (!wanted.equals(".v1") && ("." + type.wireName()).endsWith(wanted)))
        .findFirst();
  }
}
