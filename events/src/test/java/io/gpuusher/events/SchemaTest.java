package io.gpuusher.events;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.networknt.schema.SchemaLocation;
import com.networknt.schema.SchemaRegistry;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.SpecificationVersion;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.format.yaml.Documents;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Validates today's events, and those of the first release, against the published schemas. */
class SchemaTest extends InWorld {
  private static final Path SCHEMAS = Path.of(System.getProperty("usher.root"), "events/schema");
  private static final String BASE = "https://schemas.invalid/";
  private static final SchemaRegistry REGISTRY =
      SchemaRegistry.withDefaultDialect(
          SpecificationVersion.DRAFT_2020_12,
          registry ->
              registry
                  .schemaRegistryConfig(
                      SchemaRegistryConfig.builder().formatAssertionsEnabled(true).build())
                  .schemas(
                      iri ->
                          iri.startsWith(BASE)
                              ? read(SCHEMAS.resolve(iri.substring(BASE.length())))
                              : null));

  @Test
  void everyTypeIsEmittedAsItsSchemaSays() {
    List<JsonNode> events = Samples.emit(world, a);

    assertThat(events.stream().map(event -> event.get("type").asString()).distinct())
        .containsExactlyInAnyOrderElementsOf(
            Arrays.stream(EventType.values()).map(EventType::wireName).toList());
    for (JsonNode event : events) {
      assertThat(violations(event)).as("%s", event).isEmpty();
      String described =
          read(SCHEMAS.resolve(fileOf(event))) + read(SCHEMAS.resolve("common.json"));
      assertThat(event.get("data").propertyNames())
          .allMatch(field -> described.contains('"' + field + "\": {"));
    }
  }

  @Test
  void anEventThatLacksAFieldIsRefused() {
    for (JsonNode event : Samples.emit(world, a)) {
      for (String field : event.get("data").propertyNames()) {
        JsonNode lacking = event.deepCopy();
        ((ObjectNode) lacking.get("data")).remove(field);

        assertThat(violations(lacking)).as("%s without %s", fileOf(event), field).isNotEmpty();
      }
    }
  }

  @Test
  void fieldsAreOnlyEverAdded() throws IOException {
    List<JsonNode> released;
    try (InputStream in = SchemaTest.class.getResourceAsStream("/format-1/events.jsonl")) {
      released = new String(in.readAllBytes(), UTF_8).lines().map(JsonTrees::parse).toList();
    }

    assertThat(released).allSatisfy(event -> assertThat(violations(event)).isEmpty());
    assertThat(shape(Samples.emit(world, a))).containsAll(shape(released));
  }

  @Test
  void asyncApiListsEveryTypeWithItsSchema() {
    JsonNode api = Documents.parse(read(SCHEMAS.resolve("asyncapi.yaml"))).get(0).root().node();
    JsonNode channel = api.at("/channels/placements");

    assertThat(channel.get("address").asString()).isEqualTo(EventSettings.DEFAULT.topic().name());
    assertThat(channel.get("messages").valueStream())
        .allSatisfy(
            message ->
                assertThat(
                        JsonTrees.parse(
                                read(SCHEMAS.resolve(message.at("/payload/$ref").asString())))
                            .at("/properties/type/const"))
                    .isEqualTo(message.get("name")))
        .hasSize(EventType.values().length);
  }

  private static List<String> violations(JsonNode event) {
    return REGISTRY.getSchema(SchemaLocation.of(BASE + fileOf(event))).validate(event).stream()
        .map(Object::toString)
        .toList();
  }

  private static String fileOf(JsonNode event) {
    return event.get("type").asString().replace("io.gpuusher.", "") + ".json";
  }

  /** Each path of each type, with the kind of value there. */
  private static Set<String> shape(List<JsonNode> events) {
    Set<String> paths = new TreeSet<>();
    events.forEach(event -> collect(fileOf(event), event, paths));
    return paths;
  }

  private static void collect(String path, JsonNode node, Set<String> paths) {
    paths.add(path + " " + node.getNodeType());
    node.properties()
        .forEach(field -> collect(path + "/" + field.getKey(), field.getValue(), paths));
    if (node.isArray()) {
      node.forEach(item -> collect(path + "[]", item, paths));
    }
  }

  private static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
