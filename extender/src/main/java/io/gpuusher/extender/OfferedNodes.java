package io.gpuusher.extender;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.scheduling.Candidates;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The candidate nodes of one call. A whole Node object is kept as a slice of the request body, so
 * that the reply can repeat it without decoding it.
 */
final class OfferedNodes {
  /**
   * The memory that the reply needs for one node: a refusal's text, in a buffer that doubles as it
   * grows and is then copied.
   */
  private static final int ANSWER_BYTES_PER_NODE = 512;

  private final boolean wholeNodes;
  private final List<String> names = new ArrayList<>();
  private final List<ByteBuffer> objects = new ArrayList<>();
  private final Map<String, Node> unlistedNodes = new HashMap<>();
  private long nameLengths;

  OfferedNodes(boolean wholeNodes) {
    this.wholeNodes = wholeNodes;
  }

  void add(String name) {
    names.add(name);
    nameLengths += name.length();
  }

  /**
   * Adds a whole Node object. {@code unlisted} is its decoded form, given only if the snapshot
   * lacks the node.
   */
  void add(String name, ByteBuffer json, @Nullable Node unlisted) {
    add(name);
    objects.add(json);
    if (unlisted != null) {
      unlistedNodes.put(name, unlisted);
    }
  }

  boolean hasWholeNodes() {
    return wholeNodes;
  }

  int size() {
    return names.size();
  }

  String name(int position) {
    return names.get(position);
  }

  String wholeNode(int position) {
    return UTF_8.decode(objects.get(position).duplicate()).toString();
  }

  /**
   * Estimates the memory that the reply will take. Whole nodes are sent back a few at a time, so
   * only the largest counts.
   */
  long answerBytes() {
    long longest = objects.stream().mapToLong(ByteBuffer::remaining).max().orElse(0);
    return (long) ANSWER_BYTES_PER_NODE * size() + 4 * nameLengths + 8 * longest;
  }

  Candidates candidates(Fleet fleet) {
    var candidates = new Candidates(fleet, size());
    for (String name : names) {
      Node unlisted = unlistedNodes.get(name);
      if (unlisted == null) {
        candidates.add(name);
      } else {
        candidates.add(unlisted);
      }
    }
    return candidates;
  }
}
