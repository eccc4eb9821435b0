package io.gpuusher.insight.manifest;

import io.gpuusher.format.yaml.Scalars;
import io.gpuusher.format.yaml.YamlSource;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.composer.Composer;
import org.yaml.snakeyaml.emitter.Emitter;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeId;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.resolver.Resolver;
import org.yaml.snakeyaml.serializer.Serializer;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/**
 * Applies {@link Rewriter}'s edits to YAML text. The editor works on SnakeYAML's nodes so that
 * every scalar keeps its quoting. kubectl reads YAML 1.1, where {@code 0644} and {@code on} mean
 * different things with and without quotes.
 */
final class YamlEditor {
  private static final String MERGE = "<<";

  /**
   * Resolves scalars as kubectl does, so that the emitter quotes exactly the strings that kubectl
   * would read as another type.
   */
  private static final Resolver TYPES =
      new Resolver() {
        @Override
        public Tag resolve(NodeId kind, String value, boolean implicit) {
          if (kind != NodeId.scalar || !implicit) {
            return super.resolve(kind, value, false);
          }
          JsonNode meant = Scalars.unquoted(value);
          return meant.isString()
              ? Tag.STR
              : meant.isNull() ? Tag.NULL : meant.isBoolean() ? Tag.BOOL : Tag.FLOAT;
        }
      };

  private YamlEditor() {}

  /**
   * Returns the edited text. {@link Documents} must already have read {@code text} and bounded its
   * depth and aliases, because this method sets no limits.
   */
  static String edit(String text, List<Edit> edits) {
    var limits = new LoaderOptions();
    limits.setMaxAliasesForCollections(Integer.MAX_VALUE);
    limits.setNestingDepthLimit(Integer.MAX_VALUE);
    var composer = new Composer(new YamlSource(new StringReader(text)).parser(), TYPES, limits);
    List<Node> documents = new ArrayList<>();
    while (composer.checkNode()) {
      documents.add(composer.getNode());
    }
    documents.removeIf(root -> root.getTag().equals(Tag.NULL));
    for (Edit edit : edits) {
      documents.set(
          edit.document(), with(documents.get(edit.document()), edit.path(), edit.value()));
    }
    return write(documents);
  }

  private static String write(List<Node> documents) {
    var style = new DumperOptions();
    style.setDereferenceAliases(true);
    style.setSplitLines(false);
    style.setIndicatorIndent(2);
    style.setIndentWithIndicator(true);
    var out = new StringWriter();
    var emitter = new Emitter(out, style);
    String mark = "x" + UUID.randomUUID();
    var serializer = new Serializer(event -> emitter.emit(marked(event, mark)), TYPES, style, null);
    try {
      serializer.open();
      for (Node document : documents) {
        serializer.serialize(document);
      }
      serializer.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return out.toString().replace(mark, "");
  }

  /**
   * Prefixes an unquoted number such as 0644 with {@code mark}, which the caller removes from the
   * output. SnakeYAML's emitter would otherwise quote the number, and so turn it into a string.
   */
  private static Event marked(Event event, String mark) {
    return event instanceof ScalarEvent scalar
            && scalar.isPlain()
            && scalar.getImplicit().canOmitTagInPlainScalar()
            && scalar.getValue().matches("0[\\d_]+")
        ? new ScalarEvent(
            null,
            scalar.getTag(),
            scalar.getImplicit(),
            mark + scalar.getValue(),
            null,
            null,
            scalar.getScalarStyle())
        : event;
  }

  /**
   * Returns {@code node} with the value set at {@code path}. The nodes along the path are copied,
   * because another template may share them through a YAML alias.
   */
  private static Node with(@Nullable Node node, JsonPointer path, JsonNode value) {
    if (path.matches()) {
      return node(value);
    }
    String key = path.getMatchingProperty();
    if (node instanceof SequenceNode || key.equals(Edit.APPEND)) {
      List<Node> items =
          new ArrayList<>(node instanceof SequenceNode list ? list.getValue() : List.of());
      if (key.equals(Edit.APPEND)) {
        items.add(node(value));
      } else {
        int index = path.getMatchingIndex();
        items.set(index, with(items.get(index), path.tail(), value));
      }
      return new SequenceNode(Tag.SEQ, items, DumperOptions.FlowStyle.BLOCK);
    }
    List<NodeTuple> entries =
        new ArrayList<>(node instanceof MappingNode map ? map.getValue() : List.of());
    // The key keeps its position, unless a later merge key (<<) would override it there. In
    // that case the key moves to the end.
    int at = entries.size();
    for (int i = 0; i < entries.size(); i++) {
      at = isKey(entries.get(i), key) ? i : isKey(entries.get(i), MERGE) ? entries.size() : at;
    }
    NodeTuple changed =
        new NodeTuple(node(new StringNode(key)), with(find(node, key), path.tail(), value));
    entries.add(at, changed);
    boolean removes = value.isMissingNode() && path.tail().matches();
    entries.removeIf(entry -> isKey(entry, key) && (removes || !entry.equals(changed)));
    return new MappingNode(Tag.MAP, entries, DumperOptions.FlowStyle.BLOCK);
  }

  /** Returns the value of a key, looking also in the mappings that {@code <<} merges in. */
  private static @Nullable Node find(@Nullable Node node, String key) {
    if (node instanceof SequenceNode merged) {
      return merged.getValue().stream()
          .flatMap(map -> Stream.ofNullable(find(map, key)))
          .findFirst()
          .orElse(null);
    }
    Node found = null;
    for (NodeTuple entry :
        node instanceof MappingNode map ? map.getValue() : List.<NodeTuple>of()) {
      Node value =
          isKey(entry, key)
              ? entry.getValueNode()
              : isKey(entry, MERGE) ? find(entry.getValueNode(), key) : null;
      found = value != null ? value : found;
    }
    return found;
  }

  private static boolean isKey(NodeTuple entry, String key) {
    return entry.getKeyNode() instanceof ScalarNode scalar && scalar.getValue().equals(key);
  }

  private static Node node(JsonNode json) {
    if (json.isObject()) {
      return new MappingNode(
          Tag.MAP,
          json.propertyStream()
              .map(
                  entry ->
                      new NodeTuple(node(new StringNode(entry.getKey())), node(entry.getValue())))
              .toList(),
          DumperOptions.FlowStyle.BLOCK);
    }
    if (json.isArray()) {
      return new SequenceNode(
          Tag.SEQ,
          json.valueStream().map(YamlEditor::node).toList(),
          json.path(0).isContainer()
              ? DumperOptions.FlowStyle.BLOCK
              : DumperOptions.FlowStyle.FLOW);
    }
    String text = json.isString() ? json.asString() : json.toString();
    Tag meant = TYPES.resolve(NodeId.scalar, text, true);
    return json.isString() && !(meant.equals(Tag.STR) && text.matches("[A-Za-z].*"))
        ? new ScalarNode(Tag.STR, text, null, null, DumperOptions.ScalarStyle.DOUBLE_QUOTED)
        : new ScalarNode(meant, text, null, null, DumperOptions.ScalarStyle.PLAIN);
  }
}
