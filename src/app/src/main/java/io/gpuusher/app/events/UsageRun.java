package io.gpuusher.app.events;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Progress;
import io.gpuusher.app.config.Settings;
import io.gpuusher.events.kafka.TopicReader;
import io.gpuusher.events.read.EventFilter;
import io.gpuusher.events.read.ReceivedEvent;
import io.gpuusher.events.read.TopicCoverage;
import io.gpuusher.events.read.UnseenNames;
import io.gpuusher.events.read.Usage;
import io.gpuusher.events.read.UsageFormats;
import io.gpuusher.events.read.UsageTally;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * One run of {@code usher events --usage}. It reads the whole topic and prints the GPU hours,
 * unless the topic has lost events that the period needs, since the bill would then be too low.
 */
final class UsageRun {
  /**
   * How long to wait for a snapshot. A running service publishes a snapshot of its pods within
   * seconds after the topic has lost events.
   */
  private static final Duration SNAPSHOT_WAIT = Duration.ofSeconds(6);

  private final UsageTally tally;
  private final UnseenNames names;
  private final TopicCoverage coverage = new TopicCoverage();
  private final Instant since;
  private final Instant until;
  private final boolean withRunning;
  private final PrintWriter err;

  UsageRun(
      UsageOptions.Report report,
      Settings settings,
      EventFilter filter,
      Instant since,
      Instant until,
      PrintWriter err) {
    tally = new UsageTally(report.lines(settings, since, until), filter);
    names = new UnseenNames(filter);
    withRunning = report.withRunning();
    this.since = since;
    this.until = until;
    this.err = err;
  }

  /** Reads the topic, gives the totals to {@code print}, and returns the exit status. */
  int run(TopicReader reader, Consumer<Usage> print) {
    Optional<String> fault = read(reader);
    Optional<String> advice = reader.shortRetention();
    if (fault.isPresent()) {
      note("no bill: " + fault.get());
      advice.ifPresent(this::note);
      return Exit.FINDING;
    }
    Usage usage = tally.total(withRunning ? Instant.now() : null);
    print.accept(usage);
    names.notes().forEach(this::note);
    UsageFormats.caveats(usage, withRunning).forEach(this::note);
    advice.ifPresent(this::note);
    return usage.unpriced().isEmpty() ? Exit.FINE : Exit.FINDING;
  }

  private Optional<String> read(TopicReader reader) {
    try (var progress = new Progress(err, "reading the topic")) {
      reader.readToEnd(this::add, progress);
    }
    List<TopicCoverage.Start> starts = reader.starts();
    long deadline = System.nanoTime() + SNAPSHOT_WAIT.toNanos();
    while (withRunning
        && coverage.awaitsSnapshot(starts, since)
        && System.nanoTime() - deadline < 0) {
      reader.readMore(this::add);
    }
    return coverage.fault(starts, since, until, withRunning, Instant.now());
  }

  private boolean add(String text, Instant sent) {
    ReceivedEvent.parse(text)
        .ifPresentOrElse(
            event -> {
              tally.add(event, sent);
              coverage.add(event, sent);
              names.add(event);
            },
            tally::skip);
    return true;
  }

  private void note(String text) {
    err.println("usher: " + text);
  }
}
