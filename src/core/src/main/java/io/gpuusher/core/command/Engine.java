package io.gpuusher.core.command;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A program that serves a model.
 *
 * @param usesAllGpus without being told to
 * @param memoryShare the part of a GPU that it takes by default
 */
public record Engine(
    String name,
    WhenShort whenShort,
    boolean usesAllGpus,
    double memoryShare,
    List<Glob> programs) {
  /** What it does when the weights do not fit. */
  public enum WhenShort {
    FAILS,
    PICKS,
    SPILLS
  }

  private static final List<Engine> ALL =
      DataFile.rows(Engine.class, "engines.txt").stream()
          .map(
              row ->
                  new Engine(
                      row.get(0),
                      Words.parse(WhenShort.class, row.get(1)),
                      row.get(2).equals("all"),
                      Double.parseDouble(row.get(3)),
                      Stream.of(row.get(4).split(", ", -1)).map(Glob::new).toList()))
          .toList();

  public static Optional<Engine> named(String name) {
    return ALL.stream().filter(it -> it.name.equals(name)).findFirst();
  }

  static Optional<Engine> startedBy(List<String> command) {
    String program = command.get(0);
    String withVerb =
        command.size() > 1 && command.get(1).equals("serve") ? program + " serve" : program;
    for (Engine engine : ALL) {
      for (Glob known : engine.programs) {
        if (known.matches(program) || known.matches(withVerb)) {
          return Optional.of(engine);
        }
      }
    }
    return Optional.empty();
  }
}
