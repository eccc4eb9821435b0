package io.gpuusher.extender;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Rejection;
import io.gpuusher.core.scheduling.score.Ranking;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Logs one line for each of the scheduler's calls about a GPU pod, when {@code USHER_LOG_LEVEL} is
 * {@code debug}. A line's size does not grow with the number of nodes, and at any other level no
 * text is built.
 */
final class PlacementLog {
  private static final Logger LOG = LoggerFactory.getLogger(PlacementLog.class);
  private static final int MAX_NAME = 320;
  private static final int MAX_TEXT = 1000;

  private PlacementLog() {}

  /** The scheduler skips prioritize if only one node passes, so the line then names that node. */
  static void filtered(Pod pod, OfferedNodes offer, FilterResult result) {
    if (!LOG.isDebugEnabled()) {
      return;
    }
    Map<Rejection, Integer> refused = new LinkedHashMap<>();
    int dropped = 0;
    String only = "";
    for (int position = 0; position < offer.size(); position++) {
      Rejection rejection = result.rejection(position);
      if (rejection != null) {
        refused.merge(rejection, 1, Integer::sum);
      } else if (!result.passes(position)) {
        dropped++;
      } else if (result.passedCount() == 1) {
        only = offer.name(position);
      }
    }
    List<String> reasons = new ArrayList<>();
    if (dropped > 0) {
      reasons.add(dropped + " node(s) fit, but rank below those that passed");
    }
    refused.forEach((rejection, nodes) -> reasons.add(nodes + " " + rejection.schedulerText()));
    about(pod)
        .addKeyValue("offered", offer.size())
        .addKeyValue("passed", result.passedCount())
        .addKeyValue("node", Text.plain(only, MAX_NAME))
        .addKeyValue(
            "reason",
            reasons.isEmpty()
                ? "every offered node fits"
                : Text.plain(String.join(", ", reasons), MAX_TEXT))
        .log("filtered the nodes for a pod");
  }

  /** Logs the winner. {@code ranking} is null in {@code audit}, where Usher ranks no node. */
  static void ranked(Pod pod, OfferedNodes offer, @Nullable Ranking ranking) {
    if (LOG.isDebugEnabled() && ranking != null) {
      about(pod)
          .addKeyValue("offered", offer.size())
          .addKeyValue("node", Text.plain(offer.name(ranking.winner()), MAX_NAME))
          .addKeyValue("reason", whyWinner(ranking, offer.size()))
          .log("ranked the nodes for a pod");
    }
  }

  static void reviewedEvictions(Pod pod, int proposed, int accepted) {
    if (LOG.isDebugEnabled()) {
      about(pod)
          .addKeyValue("offered", proposed)
          .addKeyValue("passed", accepted)
          .addKeyValue("reason", "a node passes if its evictions would let the pod pass filter")
          .log("reviewed the evictions for a pod");
    }
  }

  private static String whyWinner(Ranking ranking, int offered) {
    long peers = IntStream.range(0, offered).filter(ranking::isInBestTier).count();
    return peers == 1
        ? "no other node is as good in doubts, GPU links and nearness to the pod's group"
        : "it packs best of the " + peers + " nodes that suit the pod equally well";
  }

  private static LoggingEventBuilder about(Pod pod) {
    return LOG.atDebug().addKeyValue("pod", Text.plain(pod.key(), MAX_NAME));
  }
}
