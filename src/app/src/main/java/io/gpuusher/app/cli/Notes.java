package io.gpuusher.app.cli;

import io.gpuusher.core.text.Text;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;

/** Prints notes for the user on standard error, which keeps standard output for the result. */
public record Notes(CommandSpec command) implements Consumer<String> {
  @Override
  public void accept(String text) {
    command.commandLine().getErr().println("usher: note: " + Text.plain(text, 1000));
  }
}
