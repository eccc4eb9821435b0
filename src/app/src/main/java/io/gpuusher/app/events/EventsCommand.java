package io.gpuusher.app.events;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.config.Settings;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.events.kafka.TopicReader;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.read.EventFilter;
import io.gpuusher.events.read.EventLine;
import io.gpuusher.events.read.ReceivedEvent;
import io.gpuusher.events.read.UnseenNames;
import io.gpuusher.events.read.Usage;
import io.gpuusher.events.read.UsageFormats;
import io.gpuusher.format.json.BadInput;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher events}, which prints the events in the Kafka topic or sums their GPU
 * hours.
 */
@Command(
    name = "events",
    sortOptions = false,
    description = "Follows the event topic from its start, or sums its GPU hours.",
    footer = {
      "",
      "Examples:",
      "  usher events -b localhost:9092 -n research --type placed,released",
      "  usher events --config usher.yaml --usage --since 2026-03-01 -o csv",
      "  usher events -b localhost:9092 --usage --by label:team --prices prices.yaml"
    })
public final class EventsCommand implements Callable<Integer> {
  private enum Format {
    TABLE,
    JSON,
    CSV
  }

  @Spec private CommandSpec spec;
  @Mixin private SourceOptions source;

  @Option(
      names = {"-n", "--namespace"},
      split = ",",
      paramLabel = "NAME",
      description = "Only pods of these namespaces.")
  private List<String> namespaces = new ArrayList<>();

  @Option(
      names = "--node",
      split = ",",
      paramLabel = "NAME",
      description = "Only these nodes, and pods placed on them.")
  private List<String> nodes = new ArrayList<>();

  @Option(
      names = "--type",
      split = ",",
      paramLabel = "TYPE",
      description = "Only these types, such as placed or node.changed.")
  private List<String> types = new ArrayList<>();

  @Option(names = "--no-follow", description = "Stop at the end of the topic.")
  private boolean once;

  @Option(
      names = "--usage",
      description = "Sum GPU hours by namespace, model and resource, and stop.")
  private boolean usage;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = TimeArgument.class,
      description =
          "The start of the period, in UTC unless it has an offset, such as 2026-03 or 2026-03-01T12:00+01:00.")
  private Instant since = Instant.MIN;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      converter = TimeArgument.class,
      description = "The end of the period, not included.")
  private Instant until = Instant.MAX;

  @Mixin private UsageOptions report;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table (default), json, or csv with --usage.")
  private Format format = Format.TABLE;

  @Override
  public Integer call() {
    if (!since.isBefore(until)) {
      throw new BadInput("--since must be before --until");
    }
    if (usage && !types.isEmpty()) {
      throw new BadInput("--type does not go with --usage");
    }
    if (!usage && (report.given().isPresent() || format == Format.CSV)) {
      throw new BadInput(report.given().orElse("-o csv") + " needs --usage");
    }
    Set<EventType> wanted =
        names("--type", types).stream().map(EventsCommand::type).collect(Collectors.toSet());
    var filter = new EventFilter(names("--namespace", namespaces), names("--node", nodes), wanted);
    UsageOptions.Report bill = report.read();
    Settings settings = source.settings();
    try (TopicReader reader = source.reader(settings.events().settings())) {
      return usage
          ? new UsageRun(bill, settings, filter, since, until, spec.commandLine().getErr())
              .run(reader, this::print)
          : follow(reader, filter);
    }
  }

  /**
   * Prints events until the output is closed, as by {@code head}, or until the topic's end with
   * {@code --no-follow}.
   */
  private int follow(TopicReader reader, EventFilter filter) {
    PrintWriter out = spec.commandLine().getOut();
    var unseen = new UnseenNames(filter);
    if (format == Format.TABLE) {
      out.println(EventLine.HEADER);
    }
    TopicReader.Visitor show =
        (text, sent) -> {
          Optional<ReceivedEvent> parsed = ReceivedEvent.parse(text);
          parsed.ifPresent(unseen::add);
          parsed
              .filter(filter)
              .filter(event -> event.isWithin(since, until))
              .ifPresent(
                  event ->
                      out.println(format == Format.JSON ? event.toJson() : EventLine.of(event)));
          return !out.checkError();
        };
    boolean wanted = reader.readToEnd(show, share -> {});
    if (wanted) {
      unseen.notes().forEach(note -> spec.commandLine().getErr().println("usher: " + note));
    }
    while (wanted && !once) {
      wanted = reader.readMore(show);
    }
    return Exit.FINE;
  }

  private void print(Usage total) {
    PrintWriter out = spec.commandLine().getOut();
    switch (format) {
      case TABLE -> UsageFormats.table(total, out);
      case JSON -> UsageFormats.json(total, out);
      case CSV -> UsageFormats.csv(total, out);
    }
    out.flush();
  }

  /**
   * Splits names at white space and lower-cases them, since Kubernetes names have no spaces or
   * capitals.
   */
  private static Set<String> names(String option, List<String> given) {
    Set<String> names =
        given.stream()
            .flatMap(Pattern.compile("[\\s\\h]+")::splitAsStream)
            .map(Text::fold)
            .filter(name -> !name.isEmpty())
            .collect(Collectors.toSet());
    if (names.isEmpty() && !given.isEmpty()) {
      throw new BadInput(option + " is given without a name");
    }
    return names;
  }

  private static EventType type(String name) {
    List<String> known = Arrays.stream(EventType.values()).map(EventType::shortName).toList();
    return EventType.named(name)
        .orElseThrow(
            () ->
                new BadInput(
                    "--type "
                        + Text.quote(name)
                        + ": expected one of "
                        + String.join(", ", known)
                        + Spelling.hint(name, known)));
  }
}
