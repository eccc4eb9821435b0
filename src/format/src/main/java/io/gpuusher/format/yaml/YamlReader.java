package io.gpuusher.format.yaml;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Builds documents from SnakeYAML's parser events. Working from events lets scalars keep their
 * spelling, bounds the expansion of aliases, and allows a long list to be streamed.
 */
final class YamlReader {
  /** The most values that aliases may add to a file, which stops a "billion laughs" document. */
  private static final int ALIAS_BUDGET = 100_000;

  private final Parser events;
  private final TreeBuilder tree;
  private final Map<String, JsonNode> anchors = new HashMap<>();
  private int aliased;

  YamlReader(Parser events, TreeBuilder tree) {
    this.events = events;
    this.tree = tree;
  }

  void read() {
    while (!events.checkEvent(Event.ID.StreamEnd)) {
      if (events.getEvent().is(Event.ID.DocumentStart)) {
        anchors.clear();
        JsonNode root = value("", 0);
        // The end of the document is read before the value is passed on, because a syntax error
        // there explains more than any mistake that it caused in the value.
        events.getEvent();
        tree.finish(root);
      }
    }
  }

  private JsonNode value(String under, int depth) {
    NodeEvent event = (NodeEvent) events.getEvent();
    if (event instanceof AliasEvent) {
      JsonNode anchored = anchors.get(event.getAnchor());
      if (anchored == null) {
        throw bad(event, "no anchor is named " + Text.quote(event.getAnchor()));
      }
      charge(anchored, event, depth);
      return anchored.deepCopy();
    }
    JsonNode value =
        event instanceof ScalarEvent scalar
            ? scalar(scalar)
            : event.is(Event.ID.SequenceStart)
                ? sequence(tree.array(under, depth, line(event)), depth)
                : mapping(tree.object(depth, line(event)), depth);
    if (event.getAnchor() != null) {
      anchors.put(event.getAnchor(), value);
    }
    return value;
  }

  private void charge(JsonNode copied, Event alias, int depth) {
    aliased += 1 + (copied.isString() ? copied.stringValue().length() / 64 : 0);
    if (aliased > ALIAS_BUDGET || depth > Json.MAX_DEPTH) {
      throw bad(alias, "aliases expand to more than " + ALIAS_BUDGET + " values, or nest too deep");
    }
    copied.forEach(child -> charge(child, alias, depth + 1));
  }

  private static JsonNode scalar(ScalarEvent event) {
    boolean typed =
        event.getTag() == null
            ? event.isPlain()
            : event.getTag().matches("tag:yaml.org,2002:(int|float|bool|null)");
    return typed ? Scalars.unquoted(event.getValue()) : new StringNode(event.getValue());
  }

  private JsonNode sequence(ArrayNode array, int depth) {
    while (!events.checkEvent(Event.ID.SequenceEnd)) {
      int line = line(events.peekEvent());
      tree.add(array, value("", depth + 1), line);
    }
    events.getEvent();
    return array;
  }

  private JsonNode mapping(ObjectNode object, int depth) {
    while (!events.checkEvent(Event.ID.MappingEnd)) {
      Event start = events.peekEvent();
      JsonNode key = value("", depth + 1);
      if (!key.isValueNode() || key.isNull()) {
        throw bad(start, "a key must be text; if this is a Helm template, render it first");
      }
      boolean plain = start instanceof ScalarEvent scalar && scalar.isPlain();
      if (plain && key.asString().startsWith("\u00A0")) {
        throw bad(start, "indented with a no-break space; type spaces in its place");
      }
      JsonNode value = value(key.asString(), depth + 1);
      if (plain && key.asString().equals("<<")) {
        merge(object, value.isArray() ? value.valueStream().toList() : List.of(value), start);
      } else {
        tree.put(object, key.asString(), value, line(start));
      }
    }
    events.getEvent();
    return object;
  }

  /**
   * Applies a merge key. As in kubectl, and contrary to the YAML specification, a merge overrides
   * the keys that come before it.
   */
  private static void merge(ObjectNode object, List<JsonNode> strongestFirst, Event start) {
    for (int at = strongestFirst.size() - 1; at >= 0; at--) {
      if (!(strongestFirst.get(at) instanceof ObjectNode merged)) {
        throw bad(start, "<< takes an object, or a list of objects");
      }
      object.setAll(merged);
    }
  }

  private static BadInput bad(Event event, String problem) {
    return new BadInput("line " + line(event) + ": " + problem);
  }

  private static int line(Event event) {
    return event.getStartMark().getLine() + 1;
  }
}
