package io.gpuusher.events.read;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.text.Text;
import io.gpuusher.events.model.EventType;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Formats an event as one line of the table that {@code usher events} prints. */
public final class EventLine {
  public static final String HEADER = columns("TIME", "TYPE", "OBJECT", "DETAILS");

  private EventLine() {}

  public static String of(ReceivedEvent event) {
    Optional<EventType> type = Arrays.stream(EventType.values()).filter(event::is).findFirst();
    String details = type.map(known -> details(known, event)).orElse("");
    boolean late = event.text("/data/reconstructed").equals("true");
    return Text.plain(
        columns(
            event.text("/time").replaceFirst("\\.\\d+", ""),
            type.map(EventType::shortName).orElse(event.text("/type")),
            event.text("/subject"),
            late ? details + " (reconstructed)" : details),
        1000);
  }

  private static String details(EventType type, ReceivedEvent event) {
    UnaryOperator<String> data = field -> event.text("/data/" + field);
    String gpus = data.apply("gpus") + " x " + data.apply("resource");
    return switch (type) {
      case POD_OBSERVED ->
          join(
              gpus,
              labelled(
                  "needs ",
                  each(
                      event,
                      "needs",
                      need ->
                          need.path("name").asString("") + " " + need.path("value").asString(""))),
              data.apply("mutated").equals("false") ? "not mutated" : "");
      case POD_UNSCHEDULABLE -> codes(event) + labelled(": ", data.apply("reasons/0/message"));
      case POD_PLACED ->
          join(
              gpus + " on " + data.apply("node"),
              data.apply("model"),
              labelled("driver ", data.apply("driver")),
              labelled("link ", data.apply("expectedLink")),
              "waited " + data.apply("waitedSeconds") + " s");
      case POD_ALLOCATED ->
          join(
              "GPU "
                  + each(event, "devices", device -> device.path("index").asString(""))
                  + " of "
                  + data.apply("node"),
              labelled("link ", data.apply("weakestLink")));
      case POD_RELEASED ->
          join(
              data.apply("outcome") + " on " + data.apply("node"),
              data.apply("gpuSeconds") + " GPU seconds");
      case POD_FAILED ->
          join(data.apply("cause") + " on " + data.apply("node"), "blame " + data.apply("blame"));
      case POD_CANCELLED -> gpus + ", deleted before it was placed";
      case STREAM_SNAPSHOT ->
          join(
              event.json().at("/data/pods").size() + " running pods", "part " + data.apply("part"));
      case NODE_CHANGED ->
          join(
              data.apply("change"),
              data.apply("after/model"),
              labelled("driver ", change(data, "driver")),
              labelled("health ", change(data, "health")));
      case STREAM_GAP ->
          join(
              data.apply("cause") + ": " + data.apply("message"),
              labelled("since ", data.apply("from")));
    };
  }

  /**
   * Lists each reason code once, since nodes on three old drivers give three reasons with the same
   * code.
   */
  private static String codes(ReceivedEvent event) {
    return event
        .json()
        .at("/data/reasons")
        .valueStream()
        .map(reason -> reason.path("code").asString(""))
        .distinct()
        .collect(joining(", "));
  }

  private static String change(UnaryOperator<String> data, String field) {
    return Stream.of(data.apply("before/" + field), data.apply("after/" + field))
        .filter(value -> !value.isEmpty())
        .distinct()
        .collect(joining(" -> "));
  }

  private static String each(ReceivedEvent event, String list, Function<JsonNode, String> item) {
    return event.json().path("data").path(list).valueStream().map(item).collect(joining(", "));
  }

  private static String labelled(String label, String value) {
    return value.isEmpty() ? "" : label + value;
  }

  private static String join(String... parts) {
    return Arrays.stream(parts).filter(part -> !part.isEmpty()).collect(joining(", "));
  }

  private static String columns(String time, String type, String object, String details) {
    return "%-20s  %-17s  %-30s  %s".formatted(time, type, object, details).stripTrailing();
  }
}
