package io.gpuusher.sandbox;

import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A program with its arguments, ready to be started any number of times. */
public record Command(
    List<String> words, Map<String, String> environment, @Nullable Path directory) {
  public Command {
    words = List.copyOf(words);
    environment = Map.copyOf(environment);
  }

  /** What a finished command printed. */
  public record Result(int exitCode, String out, String err) {
    /** Returns the standard output, or throws with both outputs if the command failed. */
    public String orThrow() {
      if (exitCode != 0) {
        throw new SandboxException("exit code " + exitCode + ":\n" + err + out);
      }
      return out;
    }
  }

  /**
   * Returns a command of these words. Each word is converted by {@code toString}, so paths and
   * numbers can be given as they are.
   */
  public static Command of(Object... words) {
    return new Command(List.of(), Map.of(), null).with(words);
  }

  /** Returns a command that starts the same Java installation as the one that runs this code. */
  public static Command java(Object... arguments) {
    return of(Path.of(System.getProperty("java.home"), "bin", "java")).with(arguments);
  }

  public Command with(Object... arguments) {
    return withAll(List.of(arguments));
  }

  public Command withAll(List<?> arguments) {
    List<String> all = new ArrayList<>(words);
    arguments.forEach(argument -> all.add(argument.toString()));
    return new Command(all, environment, directory);
  }

  public Command env(String name, Object value) {
    Map<String, String> all = new HashMap<>(environment);
    all.put(name, value.toString());
    return new Command(words, all, directory);
  }

  public Command in(Path workingDirectory) {
    return new Command(words, environment, workingDirectory);
  }

  /** Starts the command with both output streams appended to {@code log}. */
  public ChildProcess start(Path log) {
    return new ChildProcess(
        builder().redirectErrorStream(true).redirectOutput(Redirect.appendTo(log.toFile())), log);
  }

  /** Runs the command to its end, with nothing on standard input. */
  public Result run(Duration limit) {
    Path folder = Disk.freshDirectory(Path.of(System.getProperty("java.io.tmpdir")), "usher-run");
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    ProcessBuilder builder = builder().redirectOutput(out.toFile()).redirectError(err.toFile());
    try (ChildProcess child = new ChildProcess(builder, err)) {
      return new Result(child.awaitExit(limit), Disk.read(out), Disk.read(err));
    } finally {
      Disk.deleteTree(folder);
    }
  }

  private ProcessBuilder builder() {
    ProcessBuilder builder = new ProcessBuilder(words);
    builder.environment().putAll(environment);
    return builder.directory(directory == null ? null : directory.toFile());
  }
}
