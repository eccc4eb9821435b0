package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.yaml.Documents;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Tool;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The chart in this checkout. */
final class Chart {
  static final Path ROOT = Path.of(System.getProperty("usher.root"));
  static final Path FOLDER = ROOT.resolve("charts/gpu-usher");
  static final Path RESOURCES = ROOT.resolve("src/e2e/src/test/resources/chart");
  static final String NAME = "gpu-usher";
  static final String NAMESPACE = "usher-system";
  static final Duration LIMIT = Duration.ofSeconds(45);

  private Chart() {}

  /**
   * Returns the arguments that follow a helm verb. They set only the image, and then add those
   * given.
   */
  static List<Object> arguments(Object... more) {
    return argumentsOf(FOLDER, more);
  }

  /** Returns the arguments that follow a helm verb, for the given chart. */
  static List<Object> argumentsOf(Path chart, Object... more) {
    return Stream.concat(
            Stream.of(
                NAME,
                chart,
                "--namespace",
                NAMESPACE,
                "--set",
                "image.repository=example.test/gpu-usher"),
            Stream.of(more))
        .toList();
  }

  static Command.Result template(Object... more) {
    return Tool.HELM.command("template").withAll(arguments(more)).run(LIMIT);
  }

  /** Returns what Helm prints after an installation, without installing anything. */
  static String notes(Object... more) {
    String output =
        Tool.HELM
            .command("install", "--dry-run=client")
            .withAll(arguments(more))
            .run(LIMIT)
            .orThrow();
    return output.substring(output.indexOf("\nNOTES:"));
  }

  static List<JsonNode> objects(Object... more) {
    return Documents.parse(template(more).orThrow()).stream()
        .map(document -> document.root().node())
        .toList();
  }

  static JsonNode named(String kind, String name, List<JsonNode> objects) {
    return only(
        kind,
        objects.stream().filter(it -> it.at("/metadata/name").asString().equals(name)).toList());
  }

  static JsonNode only(String kind, List<JsonNode> objects) {
    List<JsonNode> found =
        objects.stream().filter(object -> object.path("kind").asString().equals(kind)).toList();
    assertThat(found).as(kind).hasSize(1);
    return found.get(0);
  }

  /**
   * Returns the words of each command on a page of the manual that begins with {@code start},
   * adapted to the tests' namespace.
   */
  static List<List<String>> commands(String page, String start) {
    List<List<String>> commands =
        read(ROOT.resolve("docs").resolve(page))
            .lines()
            .map(String::strip)
            .filter(line -> line.startsWith(start))
            .map(line -> line.replaceFirst(" +#.*", "").replace("-n gpu-usher", "-n " + NAMESPACE))
            .map(line -> List.of(line.split(" ", -1)))
            .toList();
    assertThat(commands).as("%s in %s", start, page).isNotEmpty();
    return commands;
  }

  static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Path write(Path file, String text) {
    try {
      Files.createDirectories(file.getParent());
      return Files.writeString(file, text);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
