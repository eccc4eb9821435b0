package io.gpuusher.insight.doctor;

import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * One problem that {@code usher doctor} reports, with its fix.
 *
 * @param details the reasons behind the message
 * @param subjects the sorted names of the affected nodes, or of the pods as {@code namespace/name}
 * @param rule an entry of {@code images.rules}, as YAML, that would resolve the finding; empty if
 *     there is none
 */
public record Finding(
    Code code,
    Severity severity,
    String message,
    List<String> details,
    String fix,
    List<String> subjects,
    String rule) {
  static final Comparator<Finding> RANK =
      Comparator.comparing(Finding::severity)
          .thenComparing(Finding::code)
          .thenComparingInt(finding -> -finding.subjects().size())
          .thenComparing(Finding::message);

  /** How serious a finding is, most severe first. */
  public enum Severity {
    /** Pods fail or wait now, or will after the previewed change. */
    ERROR,
    /** Pods may fail or wait because of this problem. */
    WARNING,
    NOTE
  }

  /**
   * The kinds of findings. Findings of equal severity are shown in the order of these constants.
   */
  public enum Code {
    WEBHOOK_BROKEN,
    EVENTS_STUCK,
    NODE_NOT_READY,
    GPU_UNHEALTHY,
    GPU_WITHDRAWN,
    GPUS_MISSING,
    NO_ALLOCATABLE_GPUS,
    RUNTIME_HANDLER_MISSING,
    GPU_RUNTIME_BROKEN,
    DRIVER_UPGRADING,
    SCHEDULER_GONE,
    AGENT_GONE,
    POD_FITS_NOWHERE,
    CLAIM_MISSING,
    DEFRAG_HOLD_LEFT,
    FLEET_FRAGMENTED,
    GPU_DEMAND_WAITING,
    POD_AWAITS_NEW_NODE,
    WORKLOAD_FITS_NOWHERE,
    WRONG_FLAVOR,
    ENFORCE_WOULD_REFUSE,
    ANNOTATION_UNREADABLE,
    MODE_LABEL_UNREADABLE,
    RUNTIME_CLASS_MISSING,
    LESSONS_UNREADABLE,
    GPUS_WITHOUT_REQUEST,
    DRIVER_DRIFT,
    LABELS_MISSING,
    TAINT_MISSING,
    TAINT_NOT_TOLERATED,
    POOL_DRIVER_UNDECLARED,
    MIXED_MODELS,
    NODE_ANNOTATION_IGNORED,
    REGISTRY_NOT_READ,
    IMAGE_UNREADABLE,
    MODEL_UNREADABLE,
    POD_CRASHING,
    FAILED_HERE_BEFORE,
    GPU_IDLE,
    GPU_LARGER_THAN_NEEDED,
    GPU_MEMORY_UNKNOWN,
    MAY_MOVE_TO_SMALLER_GPU,
    PERSISTENCE_MODE_OFF,
    CONSUMER_GPU,
    DEVEL_IMAGE,
    DRIVER_LACKS_GPU,
    DRIVER_WOULD_BREAK,
    DRIVER_WOULD_FREE,
    NODES_WOULD_PLACE;

    /** Returns the code as users see it, such as {@code DriverDrift}. */
    public String spelling() {
      return Arrays.stream(name().split("_", -1))
          .map(word -> word.charAt(0) + word.substring(1).toLowerCase(Locale.ROOT))
          .collect(joining());
    }
  }

  public static Finding of(
      Code code, Severity severity, String message, String fix, Collection<String> subjects) {
    return new Finding(
        code, severity, message, List.of(), fix, subjects.stream().sorted().toList(), "");
  }

  Finding because(List<String> reasons) {
    return new Finding(code, severity, message, reasons, fix, subjects, rule);
  }

  Finding settledBy(String imageRule) {
    return new Finding(code, severity, message, details, fix, subjects, imageRule);
  }
}
