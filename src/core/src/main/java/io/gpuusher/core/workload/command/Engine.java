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
 * A program that serves or trains a model, as {@code engines.txt} describes it.
 *
 * @param usesAllGpus whether it uses every GPU of its container without being told to
 * @param largestShare the largest part of a GPU that any of its releases takes by default
 * @param smallestShare the smallest such part
 * @param roomy the GPU memory to prefer when its model cannot be sized; null where its models are
 *     small
 */
public record Engine(
    String name,
    Kind kind,
    boolean usesAllGpus,
    double largestShare,
    double smallestShare,
    @Nullable MemorySize roomy,
    List<Glob> programs) {
  /** What the program does with a model. */
  public enum Kind {
    /** It serves the model that it is given, and fails when the weights do not fit. */
    FAILS,
    /** It picks a precision that suits the GPU. */
    PICKS,
    /** It runs on the CPU what does not fit. */
    SPILLS,
    /** It serves models that its command line does not name. */
    HOSTS,
    /** It launches a training run. */
    TRAINS,
    /** It uses no GPU, though its arguments may name a model or an encoder. */
    CLIENT;

    /** Whether its arguments are those of a server that is given one model. */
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
        Stream.of(row.get(5).split(", ", -1)).map(Glob::new).toList());
  }

  public static Optional<Engine> named(String name) {
    return ALL.stream().filter(it -> it.name.equals(name)).findFirst();
  }

  /** A program is known by its name alone, or together with its first argument. */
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

  /** Engines are few and fixed, and a launch is hashed for every pod. */
  @Override
  public int hashCode() {
    return name.hashCode();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Engine engine && name.equals(engine.name);
  }
}
