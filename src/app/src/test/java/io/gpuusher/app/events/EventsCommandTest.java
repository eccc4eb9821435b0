package io.gpuusher.app.events;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.app.Main;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks the usage errors that {@code usher events} reports before it contacts Kafka. */
class EventsCommandTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --kubeconfig absent | no Kafka to read: give --bootstrap-servers, or --config with events.kafka
          --type plased | --type "plased": expected one of pod.observed,
          -o csv | -o csv needs --usage
          --include-running | --include-running needs --usage
          --by node | --by needs --usage
          --usage --by team | --by "team": expected one of namespace, workload, model, resource, sharing, node, label:KEY
          --usage --prices absent.yaml | absent.yaml: no such file
          --usage --namespace= | --namespace is given without a name
          --usage --type placed | --type does not go with --usage
          --since 2026-03-02 --until 2026-03-01 | --since must be before --until
          --since 01/03/2026 | "01/03/2026" is not like 2026-03-01 or 2026-03-01T12:00:00Z
          -b 127.0.0.1:9 --topic a/b | --topic: expected 1 to 249 letters
          -b 127.0.0.1 | Invalid url in bootstrap.servers: 127.0.0.1
          """)
  void namesTheMistake(String arguments, String message) {
    assertThat(failure(("events " + arguments).split(" "))).contains(message);
  }

  @Test
  void serveListsEveryMistakeOfTheSection(@TempDir Path folder) throws IOException {
    Path config =
        Files.writeString(
            folder.resolve("usher.yaml"),
            """
            events:
              topic: a b
              podLabels: ["team, owner"]
              leaseSeconds: 1
              topicConfig: {retention.ms: 400d}
              kafka: {bootstrap.server: "127.0.0.1:9", acks: 1, ssl.key.password: hunter2}
            """);

    assertThat(failure("serve", "--config", config.toString()))
        .contains(
            "events.topic",
            "\"team, owner\" is not a label key",
            "events.leaseSeconds",
            "events.topicConfig.retention.ms: expected a whole number without a unit",
            "events.kafka: acks: must be all",
            "events.kafka: bootstrap.servers: is required")
        .doesNotContain("hunter2");
  }

  private static String failure(String... arguments) {
    var out = new StringWriter();
    var err = new StringWriter();

    assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), arguments)).isEqualTo(2);
    assertThat(out.toString()).isEmpty();
    return err.toString();
  }
}
