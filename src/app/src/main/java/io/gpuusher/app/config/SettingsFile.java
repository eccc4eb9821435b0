package io.gpuusher.app.config;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Document;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.registry.lookup.Network;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Reads {@link Settings} from YAML or JSON. Each reading method throws one {@link BadInput} that
 * lists every mistake.
 */
public final class SettingsFile {
  /**
   * Matches the curly quotes and no-break spaces that a value brings along when it is pasted from a
   * word processor or a web page.
   */
  private static final Pattern PASTED =
      Pattern.compile("^[\\p{Pi}\\p{Pf}\u201e\\xA0]|[\\p{Pi}\\p{Pf}\\xA0]$");

  /**
   * A path that can never exist. It replaces a file that the installed service has, so that the
   * setting counts as configured but no local file is read.
   */
  private static final String NO_FILE = "/dev/null/of-the-service";

  private SettingsFile() {}

  public static Settings defaults() {
    return parse("", false);
  }

  public static Settings read(Path file, boolean serving) {
    String text = TextFiles.decode(TextFiles.read(file));
    return named(file.toString(), () -> parse(text, serving));
  }

  /**
   * Reads a settings file or a Helm values file for a command other than {@code serve}.
   *
   * @param installed supplies the installed release's settings, or an empty text, to complete a
   *     values file
   */
  public static Settings readForCommand(Path file, Supplier<String> installed) {
    String text = TextFiles.decode(TextFiles.read(file));
    return named(
        file.toString(),
        () -> {
          Document document = document(text);
          return parse(
              ChartValues.areIn(document.root())
                  ? new Document(
                      ChartValues.settings(
                          document.root(), document(installed.get()).root().node()),
                      document.repeatedKeys())
                  : document,
              false);
        });
  }

  /**
   * Parses the settings in an installed release's ConfigMap. File paths, libraries and references
   * to environment variables are removed first. Otherwise whoever controls the ConfigMap could make
   * a command read the user's secrets and send them to a server.
   */
  public static Settings installed(String configMap, String text) {
    return named(
        "give --config, or use the command of the installed release: the ConfigMap " + configMap,
        () -> {
          Document document = document(text);
          JsonNode root = document.root().node();
          for (String section : List.of("images", "models")) {
            if (root.path(section) instanceof ObjectNode settings) {
              List.copyOf(settings.propertyNames()).stream()
                  .filter(key -> key.endsWith("File"))
                  .forEach(key -> settings.put(key, NO_FILE));
            }
          }
          if (root.path("events") instanceof ObjectNode events) {
            events.remove("libraries");
            if (events.path("kafka") instanceof ObjectNode kafka) {
              kafka
                  .retain("bootstrap.servers", "security.protocol")
                  .removeIf(value -> value.toString().contains("${"));
            }
          }
          return parse(document, false);
        });
  }

  private static Settings named(String source, Supplier<Settings> read) {
    try {
      return read.get();
    } catch (BadInput e) {
      throw new BadInput(source + ": " + e.getMessage());
    }
  }

  static Settings parse(String text, boolean serving) {
    return parse(document(text), serving);
  }

  private static Document document(String text) {
    List<Document> documents = Documents.parse(text);
    if (documents.size() > 1) {
      throw new BadInput("expected one document, found " + documents.size());
    }
    return documents.isEmpty()
        ? new Document(Field.root(Json.object()), Map.of())
        : documents.get(0);
  }

  private static Settings parse(Document document, boolean serving) {
    Section root = Section.root(document.root(), serving);
    document.repeatedKeys().values().forEach(root::mistake);
    findPasted(document.root(), root);
    Settings settings = read(root);
    List<String> mistakes = root.mistakes();
    if (!mistakes.isEmpty()) {
      throw new BadInput(
          mistakes.size() == 1
              ? mistakes.get(0)
              : mistakes.size() + " mistakes:\n  " + String.join("\n  ", mistakes));
    }
    return settings;
  }

  private static void findPasted(Field field, Section root) {
    if (field.node().isObject()) {
      field.keys().forEach(key -> findPasted(field.get(key), root));
    } else if (field.node().isArray()) {
      field.items().forEach(item -> findPasted(item, root));
    } else if (PASTED.matcher(field.text()).find()) {
      String problem =
          "starts or ends with a curly quote or a no-break space, which YAML takes as part of the value; type \" or a space in its place";
      root.mistake(String.valueOf(field.bad(problem).getMessage()));
    }
  }

  static Settings read(Section root) {
    Section webhook = root.section("webhook");
    Network network = LookupsConfig.network(root.section("images"));
    return new Settings(
        webhook.endpoint("0.0.0.0", 8443),
        TlsConfig.required(webhook),
        root.section("ops").endpoint("0.0.0.0", 8080),
        ExtenderConfig.read(root),
        ConsoleConfig.read(root.section("console")),
        EventsConfig.read(root.section("events")),
        LookupsConfig.images(root.section("images"), network),
        LookupsConfig.hub(root.section("models"), network),
        FailuresConfig.read(root.section("failures")),
        PodsConfig.resources(root),
        PodsConfig.admission(root),
        PodsConfig.resolver(root),
        NodesConfig.read(root.section("nodes")),
        root.bool("readConfigMaps", true),
        PodsConfig.name(root, "namespace", ""),
        root.text("cluster", "kubernetes"),
        PodsConfig.name(root, "schedulerLease", ""),
        Duration.ofSeconds(root.integer("shutdownDelay", 0, 0, 300)));
  }
}
