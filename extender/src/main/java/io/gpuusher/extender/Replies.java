package io.gpuusher.extender;

import static java.util.Objects.requireNonNull;

import io.gpuusher.core.scheduling.score.Ranking;
import io.gpuusher.format.json.Json;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Encodes the replies to prioritize and preempt calls. */
final class Replies {
  /**
   * For more nodes than this, only the scores that can matter are sent. The scheduler counts the
   * others as 0.
   */
  private static final int LONGEST_FULL_LIST = 256;

  private static final int RUNNERS_UP = 32;
  private static final int BEST = 10;

  private Replies() {}

  /** Encodes the HostPriorityList. Without a ranking, every node scores 0. */
  static Buffer scores(OfferedNodes offer, @Nullable Ranking ranking) {
    int[] scores = new int[offer.size()];
    int[] counts = new int[BEST + 1];
    for (int position = 0; position < scores.length; position++) {
      scores[position] = ranking == null ? 0 : ranking.score(position);
      counts[scores[position]]++;
    }
    if (scores.length > LONGEST_FULL_LIST) {
      shorten(counts, ranking != null && ranking.isDecisive(), scores.length);
    }
    ArrayNode reply = Json.array();
    for (int position = 0; position < scores.length; position++) {
      if (counts[scores[position]]-- > 0) {
        reply.addObject().put("Host", offer.name(position)).put("Score", scores[position]);
      }
    }
    return Buffer.buffer(Json.MAPPER.writeValueAsBytes(reply));
  }

  static Buffer victims(Map<String, List<String>> accepted, Map<String, Call.Victims> proposed) {
    ObjectNode reply = Json.object();
    ObjectNode nodes = reply.putObject("NodeNameToMetaVictims");
    accepted.forEach(
        (node, uids) -> {
          ObjectNode victims = nodes.putObject(node);
          ArrayNode pods = victims.putArray("Pods");
          uids.forEach(uid -> pods.addObject().put("UID", uid));
          victims.put("NumPDBViolations", requireNonNull(proposed.get(node)).budgetViolations());
        });
    return Buffer.buffer(Json.MAPPER.writeValueAsBytes(reply));
  }

  /**
   * Lowers {@code counts}, the number of nodes with each score, to the number worth sending. A
   * score that all nodes share is dropped, and a decisive ranking keeps only the winner and its
   * runners-up.
   */
  private static void shorten(int[] counts, boolean decisive, int nodes) {
    int left = decisive ? 1 + RUNNERS_UP : nodes;
    for (int score = BEST; score > 0; score--) {
      counts[score] = counts[score] == nodes ? 0 : Math.min(counts[score], left);
      left -= counts[score];
    }
    counts[0] = 0;
  }
}
