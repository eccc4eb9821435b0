package io.gpuusher.insight.doctor;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Lessons;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.List;

/**
 * The doctor's check that reports the lessons which the service has stored after GPU containers
 * failed.
 */
final class LearnedFailures {
  private LearnedFailures() {}

  static void check(Lessons lessons, FindingCollector findings) {
    if (!lessons.problem().isEmpty()) {
      findings.add(
          Finding.of(
              Code.LESSONS_UNREADABLE,
              Severity.WARNING,
              lessons.problem(),
              "run the release that wrote it, or delete the Lease to start afresh",
              List.of()));
    }
    for (Lesson lesson : lessons.all()) {
      String fix = lesson.advice();
      String what = lesson.place().describe() + ": " + lesson.cause().what();
      findings.add(
          lesson.scope() == Lesson.Scope.CONTAINER
              ? Finding.of(
                  Code.FAILED_HERE_BEFORE,
                  Severity.NOTE,
                  "a container failed on " + what,
                  fix,
                  List.of(lesson.namespace() + "/" + lesson.witness().pod()))
              : Finding.of(
                  Code.GPU_RUNTIME_BROKEN,
                  lesson.strikes().reopened() ? Severity.WARNING : Severity.ERROR,
                  "a GPU container could not start on " + what,
                  fix,
                  List.of(lesson.place().node())));
    }
  }
}
