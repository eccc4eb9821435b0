package io.gpuusher.e2e.events;

import io.gpuusher.app.Main;
import io.gpuusher.e2e.stage.Usher;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.stream.Stream;

/** What {@code usher events} printed. */
record Output(int status, String out, String err) {
  /** Runs {@code usher events} in this JVM, with the replica's configuration. */
  static Output of(Usher usher, String... arguments) {
    var out = new StringWriter();
    var err = new StringWriter();
    String[] line =
        Stream.concat(
                Stream.of("events", "--config", usher.configFile().toString()),
                Stream.of(arguments))
            .toArray(String[]::new);
    return new Output(
        Main.run(new PrintWriter(out), new PrintWriter(err), line), out.toString(), err.toString());
  }
}
