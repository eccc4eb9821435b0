package io.gpuusher.controllers.failure;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.learning.LessonUpdate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/**
 * Logs one line for each change of a lesson. It compares snapshots, so each replica also logs what
 * another replica or {@code usher failures --forget} has changed. It belongs to one thread.
 */
final class LessonLog {
  private static final Logger LOG = LoggerFactory.getLogger(LessonLog.class);

  /**
   * The previous snapshot's lessons by ID. It is null at first, so that a restart does not log
   * every stored lesson as new.
   */
  private @Nullable Map<String, Lesson> known;

  /**
   * Why each lesson is about to end, by ID. The reason is noted early, because it may no longer be
   * visible in the snapshot that lacks the lesson.
   */
  private final Map<String, String> endings = new HashMap<>();

  void compare(List<Lesson> lessons, LessonUpdate update) {
    Map<String, Lesson> current = new HashMap<>();
    lessons.forEach(lesson -> current.put(lesson.id(), lesson));
    Map<String, Lesson> before = known == null ? current : known;
    known = current;
    current.forEach((id, lesson) -> logChange(before.get(id), lesson));

    List<Lesson> gone =
        before.values().stream().filter(it -> !current.containsKey(it.id())).toList();
    update.endings(gone).forEach((lesson, why) -> endings.putIfAbsent(lesson.id(), why));
    for (Lesson lesson : gone) {
      String why = endings.get(lesson.id());
      about(lesson)
          .addKeyValue("why", why == null ? "it was forgotten, or made room for a newer one" : why)
          .log(why == null ? "a lesson was lifted" : "a lesson ended");
    }
    endings.keySet().retainAll(current.keySet());
    update.endings(lessons).forEach((lesson, why) -> endings.put(lesson.id(), why));
  }

  private static void logChange(@Nullable Lesson before, Lesson after) {
    if (before == null || after.strikes().count() > before.strikes().count()) {
      about(after)
          .addKeyValue("pod", after.witness().pod())
          .addKeyValue("effect", after.refuses() ? "refusal" : "high doubt")
          .addKeyValue("lift", after.howToLift())
          .log(before == null ? "a lesson was learned" : "a lesson was confirmed");
    } else if (after.strikes().reopened() && !before.strikes().reopened()) {
      about(after).log("a lesson was lifted, so that its node is tried again");
    }
  }

  private static LoggingEventBuilder about(Lesson lesson) {
    return LOG.atInfo()
        .addKeyValue("lesson", lesson.id())
        .addKeyValue("cause", lesson.cause().name())
        .addKeyValue("namespace", lesson.namespace())
        .addKeyValue("covers", lesson.where());
  }
}
