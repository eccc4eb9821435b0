package io.gpuusher.core.inference;

import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Collects one container's needs, warnings and notes. The sources write to it in order of trust, so
 * the first need of a kind usually wins.
 */
final class Evidence {
  /** A container can have several inferred needs of each of these kinds at once. */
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
   * Adds a need, unless a declared need or an equally certain need of the same kind is already
   * there. So a likely need may stand beside a proven one.
   */
  void add(Need need) {
    // A minimum memory from a more trusted source makes a mere preference needless.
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

  /** Records a warning for the pod's author about a value that could not be used. */
  void warn(String text) {
    warn.accept(text);
  }

  /** Records something that could not be found out, which {@code usher explain} shows. */
  void note(String text) {
    note.accept(text);
  }

  /** Records why the container's model cannot be sized. */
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
