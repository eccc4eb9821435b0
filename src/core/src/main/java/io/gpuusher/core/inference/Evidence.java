package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Collects one container's needs from its sources, strongest first. */
final class Evidence {
  /** A container can have several of these at once. */
  private static final Set<NeedKind> ADDITIVE =
      EnumSet.of(NeedKind.FEATURES, NeedKind.MIN_COMPUTE_CAPABILITY, NeedKind.NVIDIA_REQUIRE);

  private final List<Need> needs = new ArrayList<>();
  private final Consumer<String> warn;
  private final Consumer<String> note;
  private final List<String> unknownMemory = new ArrayList<>();

  Evidence(Consumer<String> warn, Consumer<String> note) {
    this.warn = warn;
    this.note = note;
  }

  /**
   * A need of a kind that is settled is dropped, but a likely one may stand beside a proven one.
   */
  void add(Need need) {
    // Whoever declares the memory has said all there is to say about it.
    if (need.kind() == NeedKind.PREFERRED_GPU_MEMORY && has(NeedKind.MIN_GPU_MEMORY)) {
      return;
    }
    boolean settled =
        needs.stream()
            .filter(known -> known.kind() == need.kind())
            .anyMatch(
                known ->
                    known.certainty() == Certainty.DECLARED
                        || (known.certainty() == need.certainty()
                            && !ADDITIVE.contains(need.kind())));
    if (!settled) {
      needs.add(need);
    }
  }

  /** Tells the pod's author of an inferred value that was skipped. */
  void warn(String text) {
    warn.accept(text);
  }

  /** Tells whoever asks what could not be known. */
  void note(String text) {
    note.accept(text);
  }

  /** Tells whoever asks why the container's model cannot be sized. */
  void noteUnknownMemory(String why) {
    String text = "its GPU memory need is not known: " + why;
    unknownMemory.add(text);
    note(text);
  }

  List<String> unknownMemory() {
    return unknownMemory;
  }

  boolean has(NeedKind kind) {
    return needs.stream().anyMatch(need -> need.kind() == kind);
  }

  List<Need> needs() {
    return needs;
  }
}
