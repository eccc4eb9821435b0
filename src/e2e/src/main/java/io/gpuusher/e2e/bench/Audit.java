package io.gpuusher.e2e.bench;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Checks the events of a {@link Soak} run against the record of what really ran. No pod may be
 * billed for time that it did not hold GPUs, and a gap event must cover any time that is not
 * billed.
 */
final class Audit {
  private record Gap(Instant from, Instant to) {}

  private final Set<String> placed = new HashSet<>();
  private final Map<String, JsonNode> released = new HashMap<>();
  private final List<Gap> gaps = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private long held;
  private long billed;
  private long repeats;

  Audit(Stream<JsonNode> events, List<SoakPods.Life> lives) {
    Set<String> ids = new HashSet<>();
    events.forEach(
        event -> {
          if (ids.add(event.get("id").asString())) {
            add(event.get("type").asString(), event.get("data"));
          } else {
            repeats++;
          }
        });
    gaps.sort(Comparator.comparing(Gap::from));
    lives.forEach(this::check);
    placed.forEach(uid -> violations.add(uid + ": placed, but never ran"));
    released.keySet().forEach(uid -> violations.add(uid + ": released, but never ran"));
  }

  List<String> violations() {
    return violations;
  }

  long billedSeconds() {
    return billed;
  }

  Report addTo(Report report) {
    return report
        .row("GPU seconds held", (double) held)
        .row("GPU seconds billed", (double) billed)
        .row("gaps told", gaps.size())
        .row("repeats", (double) repeats)
        .atMost("pods whose bill breaks a promise", new Series().add(violations.size()), 0);
  }

  private void add(String type, JsonNode data) {
    String uid = data.at("/pod/uid").asString("");
    if (type.endsWith("pod.placed.v1")) {
      placed.add(uid);
    } else if (type.endsWith("pod.released.v1")) {
      released.put(uid, data);
    } else if (type.endsWith("stream.gap.v1")) {
      Instant from = data.get("from").isNull() ? Instant.EPOCH : time(data, "from");
      gaps.add(new Gap(from.truncatedTo(ChronoUnit.SECONDS), time(data, "to")));
    }
  }

  private void check(SoakPods.Life life) {
    Instant least = life.endedAfter().truncatedTo(ChronoUnit.SECONDS);
    held += life.gpus() * Duration.between(life.placed(), least).toSeconds();
    JsonNode release = released.remove(life.uid());
    boolean wasPlaced = placed.remove(life.uid());
    Instant end = release == null ? life.placed() : time(release, "releasedAt");
    long seconds = release == null ? 0 : release.get("gpuSeconds").asLong();
    billed += seconds;
    if (wasPlaced && release == null) {
      violations.add(life + ": placed, and never released");
    } else if (seconds
        > life.gpus() * Duration.between(life.placed(), life.endedBefore()).toSeconds()) {
      violations.add(life + ": billed for time that it did not hold: " + release);
    } else if ((release == null || end.isBefore(least)) && !isInGaps(end, least)) {
      violations.add(life + ": not billed from " + end + " on, which no gap tells: " + release);
    }
  }

  private boolean isInGaps(Instant from, Instant to) {
    Instant covered = from;
    for (Gap gap : gaps) {
      if (!gap.from().isAfter(covered) && !gap.to().isBefore(covered)) {
        covered = gap.to();
        if (!covered.isBefore(to)) {
          return true;
        }
      }
    }
    return false;
  }

  private static Instant time(JsonNode data, String field) {
    return Instant.parse(data.get(field).asString());
  }
}
