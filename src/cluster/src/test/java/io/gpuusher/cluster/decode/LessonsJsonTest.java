package io.gpuusher.cluster.decode;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.failure.StatedNeed;
import io.gpuusher.core.history.GoodRun;
import io.gpuusher.core.history.History;
import io.gpuusher.core.history.Peak;
import io.gpuusher.core.learning.LessonUpdate;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.image.KernelLabel;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LessonsJsonTest {
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");

  @Test
  void theFullestStoreFitsAnObjectsAnnotationsAndReadsBack() {
    String name = "n".repeat(63);
    var longest =
        new Lesson(
            Cause.named("no-runtime-handler").orElseThrow(),
            Lesson.Scope.NAMESPACE,
            name,
            "c".repeat(24),
            new Lesson.Place("", 0, 0, "n".repeat(253), "s".repeat(24), name),
            StatedNeed.NONE,
            new Lesson.Witness(
                name,
                "u".repeat(36),
                "i".repeat(100),
                "f".repeat(64),
                Duration.ofDays(9),
                NOW,
                NOW),
            new Lesson.Strikes(1000, List.of(), false),
            false,
            false);
    InspectedImages images = InspectedImages.NONE;
    for (int at = 0; at < 1000; at++) {
      images = images.with(digest(at), "amd64", KernelLabel.parse("sm_80,compute_90;cuda=12"));
    }
    var full =
        new StoredLessons(
            Collections.nCopies(LessonUpdate.MAX_LESSONS, longest),
            History.NONE,
            images,
            name,
            NOW);

    String stored = LessonsJson.write(full);
    assertThat(LessonsJson.ANNOTATION + stored).hasSizeLessThan(256 * 1024);
    StoredLessons read = LessonsJson.read(stored);
    assertThat(read).isEqualTo(full);
    assertThat(read.images().labels()).containsExactlyEntriesOf(images.labels());
    assertThat(images.has(digest(500), "amd64")).isTrue();
    assertThat(images.has(digest(0), "amd64")).isFalse();

    StoredLessons crowded = LessonsJson.read(LessonsJson.write(full.withHistory(fullHistory())));
    assertThat(LessonsJson.ANNOTATION + LessonsJson.write(crowded)).hasSizeLessThan(256 * 1024);
    assertThat(crowded.withHistory(History.NONE)).isEqualTo(full);
  }

  @Test
  void theFullestHistoryReadsBack() {
    StoredLessons stored = StoredLessons.NONE.withHistory(fullHistory());

    assertThat(stored.history().size()).isEqualTo(History.MAX_RUNS);
    assertThat(LessonsJson.read(LessonsJson.write(stored))).isEqualTo(stored);
  }

  /** The store as release 0.2.0 writes it. */
  @Test
  void theFirstVersionOpensWholeAndFollowsTodaysRules() {
    StoredLessons read =
        LessonsJson.read(
            """
            {"version":1,"lessons":[
            {"cause":"out-of-memory","scope":"container","namespace":"team","container":"c1","model":"Tesla-T4","memoryMiB":15360,"branch":0,"node":"","setup":"","handler":"","pod":"a","uid":"u1","image":"app:1","imageId":"","ranSeconds":3,"time":"2026-01-01T00:00:00Z","suspended":false,"moved":true},
            {"cause":"no-kernel-image","scope":"container","namespace":"team","container":"c1","model":"Tesla-T4","memoryMiB":0,"branch":0,"node":"","setup":"","handler":"","pod":"b","uid":"u2","image":"app:1","imageId":"","ranSeconds":3,"time":"2026-01-01T00:00:00Z","suspended":false,"moved":false},
            {"cause":"gpu-lost","scope":"cluster","namespace":"team","container":"","model":"","memoryMiB":0,"branch":0,"node":"n1","setup":"s1","handler":"","pod":"c","uid":"u3","image":"app:1","imageId":"","ranSeconds":0,"time":"2026-01-01T00:00:00Z","suspended":false,"moved":false}],
            "images":{"sha256:1/amd64":""},"inspector":"","inspectorUntil":"1970-01-01T00:00:00Z"}""");

    assertThat(read.lessons()).extracting(Lesson::refuses).containsExactly(false, true, true);
    assertThat(read.lessons()).extracting(Lesson::moved).containsExactly(true, false, false);
    assertThat(read.lessons().get(2).reopens()).isEqualTo(NOW.plusSeconds(30));
    assertThat(read.images().has("sha256:1", "amd64")).isTrue();
    assertThat(LessonsJson.read(LessonsJson.write(read))).isEqualTo(read);
  }

  private static History fullHistory() {
    History history = History.NONE;
    for (int team = 0; team < 10; team++) {
      history =
          history.with(
              "team-" + team,
              IntStream.range(0, 200)
                  .mapToObj("%012d"::formatted)
                  .map(it -> new GoodRun.Key(it, it, "NVIDIA-H100-80GB-HBM3@580", 81559))
                  .map(
                      key ->
                          new GoodRun(
                              key,
                              NOW,
                              key.workload().endsWith("0"),
                              key.workload().endsWith("1")
                                  ? Peak.NONE
                                  : new Peak(40_192, key.workload().endsWith("2"))))
                  .toList());
    }
    return history.limitedTo(History.MAX_RUNS);
  }

  private static String digest(int number) {
    return "sha256:%064d".formatted(number);
  }
}
