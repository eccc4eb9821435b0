package io.gpuusher.extender;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.LongConsumer;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;

/**
 * Decodes the JSON of a call as a stream, so that a body with thousands of whole nodes is never
 * built as a tree. A malformed body causes {@link BadInput}. This class is thread-safe.
 */
record CallDecoder(Decoders decoders) {
  private static final Fields VICTIMS =
      Fields.of("NumPDBViolations").and("Pods", Fields.of("UID").and("metadata", Fields.of("uid")));

  /**
   * Decodes a body. Its top-level keys are matched in any case, as Go's own decoder would match
   * them.
   *
   * @param hold is given the size in bytes of each thing that is kept, and throws if the call would
   *     exceed its memory limit
   */
  Call decode(byte[] body, Fleet fleet, LongConsumer hold) {
    try (JsonParser parser = Json.MAPPER.createParser(body)) {
      if (parser.nextToken() == null) {
        throw new BadInput("the body is empty; expected JSON");
      }
      expect(parser, JsonToken.START_OBJECT, "the body", "an object");
      var lists = new NodeLists(body, parser, hold);
      Pod pod = null;
      OfferedNodes nodes = null;
      Map<String, Call.Victims> victims = null;
      for (String key = parser.nextName(); key != null; key = parser.nextName()) {
        if (parser.nextToken() == JsonToken.VALUE_NULL) {
          continue;
        }
        switch (key.toLowerCase(Locale.ROOT)) {
          case "pod" -> pod = pod(parser, key, fleet, hold);
          case "nodenames" -> nodes = lists.names();
          case "nodes" -> {
            OfferedNodes whole = lists.nodes(fleet, decoders);
            nodes = nodes == null ? whole : nodes;
          }
          case "nodenametovictims", "nodenametometavictims" -> victims = victims(parser, key, hold);
          default -> parser.skipChildren();
        }
      }
      if (parser.nextToken() != null) {
        throw new BadInput("invalid JSON: more follows the first value");
      }
      if (pod == null) {
        throw new BadInput("Pod: is missing");
      }
      hold.accept(nodes == null ? 0 : nodes.answerBytes());
      return new Call(pod, nodes, victims);
    } catch (JacksonException e) {
      throw Json.invalid(e);
    }
  }

  static void expect(JsonParser parser, JsonToken token, String path, String shape) {
    if (parser.currentToken() != token) {
      throw new BadInput(path + ": expected " + shape);
    }
  }

  /** Wraps a value so that error messages name it by this key. */
  static Field under(String key, JsonNode value) {
    return Field.root(Json.object().set(key, value)).get(key);
  }

  /**
   * Returns the snapshot's pod if the watch has already decoded this version, as it usually has.
   * The snapshot's pod has its claims resolved, so a pod with claims is always decoded.
   */
  private Pod pod(JsonParser parser, String key, Fleet fleet, LongConsumer hold) {
    Field field = under(key, PodDecoder.FIELDS.read(parser));
    hold.accept(field.heapBytes());
    field.get("spec").required();
    Field metadata = field.get("metadata");
    String version = metadata.get("resourceVersion").text();
    return fleet
        .pod(metadata.get("uid").text())
        .map(TrackedPod::pod)
        .filter(pod -> !version.isEmpty() && pod.resourceVersion().equals(version))
        .filter(pod -> pod.spec().claims().isEmpty())
        .orElseGet(() -> decoders.pods().decode(field));
  }

  private static Map<String, Call.Victims> victims(
      JsonParser parser, String key, LongConsumer hold) {
    expect(parser, JsonToken.START_OBJECT, key, "an object");
    Map<String, Call.Victims> victims = new LinkedHashMap<>();
    for (String node = parser.nextName(); node != null; node = parser.nextName()) {
      parser.nextToken();
      Field entry = under(key + "." + node, VICTIMS.read(parser));
      // Allow for the reply too, which is a tree of the same size and then its text.
      hold.accept(4 * (entry.heapBytes() + node.length()));
      victims.put(
          node,
          new Call.Victims(
              entry.get("Pods").map(CallDecoder::uid), entry.get("NumPDBViolations").integer(0)));
    }
    return victims;
  }

  private static String uid(Field victim) {
    Field metadata = victim.get("metadata");
    return (metadata.isPresent() ? metadata.get("uid") : victim.get("UID")).required().text();
  }
}
