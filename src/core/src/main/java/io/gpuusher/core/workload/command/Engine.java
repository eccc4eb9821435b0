package io.gpuusher.core.workload.command;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program that serves or trains a model, read from a row of {@code engines.txt}.
 *
 * @param usesAllGpus whether the program uses every GPU of its container by default
 * @param largestShare the largest fraction of a GPU's memory that any of its releases uses by
 *     default
 * @param smallestShare the smallest such fraction
 * @param roomy the GPU memory to prefer when the model cannot be sized, or null if the program's
 *     models are small
 * @param tensorFlag the flag or variable that sets the tensor parallel size; empty if there is none
 */
public record Engine(
    String name,
    Kind kind,
    boolean usesAllGpus,
    double largestShare,
    double smallestShare,
    @Nullable MemorySize roomy,
    String tensorFlag,
    List<Glob> programs) {
  /** What the program does with a model. */
  public enum Kind {
    /** The program serves the model that it is given, and fails if the weights do not fit. */
    FAILS,
    /** The program picks a precision that suits the GPU. */
    PICKS,
    /** The program runs on the CPU whatever does not fit on the GPU. */
    SPILLS,
    /** The program serves models that its command line does not name. */
    HOSTS,
    /** The program launches a training run. */
    TRAINS,
    /** The program uses no GPU, although its arguments may name a model or an encoder. */
    CLIENT;

    /** Returns whether the program is a server whose arguments name one model. */
    public boolean servesOneModel() {
      return this == FAILS || this == PICKS || this == SPILLS;
    }
  }

  private static final List<Engine> ALL =
      DataFile.rows(Engine.class, "engines.txt").stream().map(Engine::ofRow).toList();

  private static Engine ofRow(List<String> row) {
    List<String> shares = DataFile.words(row.get(3));
    return new Engine(
        row.get(0),
        Words.parse(Kind.class, row.get(1)),
        row.get(2).equals("all"),
        Double.parseDouble(shares.get(0)),
        Double.parseDouble(shares.get(shares.size() - 1)),
        row.get(4).isEmpty() ? null : MemorySize.parse(row.get(4)),
        row.get(5),
        Stream.of(row.get(6).split(", ", -1)).map(Glob::new).toList());
  }

  public static Optional<Engine> named(String name) {
    return ALL.stream().filter(it -> it.name.equals(name)).findFirst();
  }

  /**
   * Returns the engine that a command starts, recognised by the program's name alone or with its
   * first argument.
   */
  static Optional<Engine> startedBy(List<String> command) {
    String program = command.get(0);
    String withVerb =
        command.size() > 1 && command.get(1).length() < 16
            ? program + " " + command.get(1)
            : program;
    for (Engine engine : ALL) {
      for (Glob known : engine.programs) {
        if (known.matches(program) || known.matches(withVerb)) {
          return Optional.of(engine);
        }
      }
    }
    return Optional.empty();
  }

  /** Hashes only the name, which is unique, because a {@link Launch} is hashed for every pod. */
  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Engine engine && name.equals(engine.name);
  }
}
