package io.gpuusher.extender;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NodeDecoder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.LongConsumer;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Reads a call's candidate nodes for {@link CallDecoder}. The scheduler sends {@code NodeNames} if
 * the extender is {@code nodeCacheCapable}, and otherwise whole {@code Nodes}.
 */
final class NodeLists {
  /** Twenty times the number of nodes that Kubernetes supports. */
  private static final int MAX_NODES = 100_000;

  private static final Fields NAME = Fields.of().and("metadata", Fields.of("name"));

  private final byte[] body;
  private final JsonParser parser;
  private final LongConsumer hold;

  NodeLists(byte[] body, JsonParser parser, LongConsumer hold) {
    this.hold = hold;
    this.body = body;
    this.parser = parser;
  }

  OfferedNodes names() {
    CallDecoder.expect(parser, JsonToken.START_ARRAY, "NodeNames", "a list");
    hold.accept(body.length);
    OfferedNodes offer = new OfferedNodes(false);
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      if (parser.currentToken() != JsonToken.VALUE_STRING || offer.size() == MAX_NODES) {
        throw new BadInput(path("NodeNames", offer) + ": expected text");
      }
      offer.add(parser.getString());
    }
    return offer;
  }

  OfferedNodes nodes(Fleet fleet, Decoders decoders) {
    CallDecoder.expect(parser, JsonToken.START_OBJECT, "Nodes", "an object");
    OfferedNodes offer = new OfferedNodes(true);
    for (String key = parser.nextName(); key != null; key = parser.nextName()) {
      if (parser.nextToken() == JsonToken.VALUE_NULL || !key.equals("items")) {
        parser.skipChildren();
        continue;
      }
      CallDecoder.expect(parser, JsonToken.START_ARRAY, "Nodes.items", "a list");
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        addNode(offer, fleet, decoders);
      }
    }
    return offer;
  }

  private void addNode(OfferedNodes offer, Fleet fleet, Decoders decoders) {
    String path = path("Nodes.items", offer);
    int start = tokenStart(parser);
    String name =
        CallDecoder.under(path, NAME.read(parser)).get("metadata").get("name").required().text();
    hold.accept(name.length());
    Node unlisted = null;
    if (fleet.indexOf(name) < 0) {
      Field node = Json.read(Arrays.copyOfRange(body, start, position(parser)), NodeDecoder.FIELDS);
      hold.accept(node.heapBytes());
      unlisted = decoders.node(CallDecoder.under(path, node.node()));
    }
    offer.add(name, ByteBuffer.wrap(body, start, position(parser) - start), unlisted);
  }

  private static String path(String list, OfferedNodes offer) {
    if (offer.size() >= MAX_NODES) {
      throw new BadInput(list + ": more than " + MAX_NODES + " nodes");
    }
    return list + "[" + offer.size() + "]";
  }

  private static int tokenStart(JsonParser parser) {
    long offset = parser.currentTokenLocation().getByteOffset();
    if (offset < 0) {
      throw new BadInput("the body is not UTF-8");
    }
    return (int) offset;
  }

  private static int position(JsonParser parser) {
    return (int) parser.currentLocation().getByteOffset();
  }
}
