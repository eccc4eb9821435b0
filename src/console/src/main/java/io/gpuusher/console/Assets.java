package io.gpuusher.console;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Loads the console's HTML, CSS and JavaScript from the jar. Only the files in this list are
 * served, so a new file must be added here.
 */
final class Assets {
  private static final List<String> FILES =
      List.of(
          "index.html",
          "icon.svg",
          "base.css",
          "fleet.css",
          "app.js",
          "dom.js",
          "words.js",
          "keys.js",
          "fleet.js",
          "groups.js",
          "node.js",
          "diagram.js",
          "devices.js",
          "crash.js",
          "pod.js",
          "capacity.js",
          "report.js",
          "waiting.js",
          "doctor.js",
          "events.js",
          "explain.js");
  private static final Map<String, String> TYPES =
      Map.of(
          "html", "text/html", "svg", "image/svg+xml", "css", "text/css", "js", "text/javascript");

  private Assets() {}

  static Map<String, Payload> byPath() {
    return FILES.stream()
        .collect(Collectors.toMap(file -> "/" + file.replace("index.html", ""), Assets::load));
  }

  private static Payload load(String file) {
    String type = TYPES.get(file.substring(file.indexOf('.') + 1)) + "; charset=utf-8";
    try (InputStream content = Assets.class.getResourceAsStream("page/" + file)) {
      return Payload.of(type, requireNonNull(content, file).readAllBytes());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
