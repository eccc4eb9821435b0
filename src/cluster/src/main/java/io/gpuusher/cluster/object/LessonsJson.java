package io.gpuusher.cluster.object;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.cluster.json.BadInput;
import io.gpuusher.cluster.json.Field;
import io.gpuusher.cluster.json.Json;
import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.history.History;
import io.gpuusher.core.image.InspectedImages;
import io.gpuusher.core.learning.Learned;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The stored form of what is learned: one annotation of one Lease, which every reader watches. */
public final class LessonsJson {
  public static final String LEASE = "gpu-usher-learned";
  public static final String ANNOTATION = "gpu-usher.io/learned";

  /** It rises with any change that an earlier release would misread, a new cause included. */
  private static final int VERSION = 1;

  /** The API server allows 256 KiB for all the annotations of an object. */
  private static final int MAX_BYTES = 254 * 1024;

  private LessonsJson() {}

  /** Empty text holds none. Throws {@link BadInput} for a damaged or a later form. */
  public static Learned read(String text) {
    if (text.isEmpty()) {
      return Learned.NONE;
    }
    try {
      Field root = Json.read(text);
      long version = root.get("version").required().integer(0);
      if (version != VERSION) {
        throw new BadInput("it has version " + version + ", and this release reads " + VERSION);
      }
      Map<String, String> images = new LinkedHashMap<>();
      root.get("images").keys().forEach(key -> images.put(key, root.get("images").get(key).text()));
      return new Learned(
          root.get("lessons").required().map(LessonsJson::lesson),
          HistoryJson.read(root.get("history")),
          new InspectedImages(Collections.unmodifiableMap(images)),
          root.get("inspector").text(),
          Objects.requireNonNullElse(root.get("inspectorUntil").instant(), Instant.EPOCH));
    } catch (BadInput | IllegalArgumentException e) {
      throw new BadInput(
          "the annotation "
              + ANNOTATION
              + " of the Lease "
              + LEASE
              + " cannot be read: "
              + e.getMessage());
    }
  }

  /** The history gives way if the lessons and the inspections leave too little room for it. */
  public static String write(Learned learned) {
    String text = toText(learned);
    History history = learned.history();
    while (text.getBytes(UTF_8).length > MAX_BYTES && history.size() > 0) {
      history = history.limitedTo(history.size() * 3 / 4);
      text = toText(learned.withHistory(history));
    }
    return text;
  }

  private static String toText(Learned learned) {
    ObjectNode root = Json.object().put("version", VERSION);
    ArrayNode list = root.putArray("lessons");
    learned.lessons().forEach(it -> list.add(toJson(it)));
    root.set("history", HistoryJson.write(learned.history()));
    learned.images().labels().forEach(root.putObject("images")::put);
    return root.put("inspector", learned.inspector())
        .put("inspectorUntil", learned.inspectorUntil().toString())
        .toString();
  }

  public static ObjectNode toJson(Lesson lesson) {
    Lesson.Place place = lesson.place();
    Lesson.Witness witness = lesson.witness();
    return Json.object()
        .put("cause", lesson.cause().name())
        .put("scope", Words.of(lesson.scope()))
        .put("namespace", lesson.namespace())
        .put("container", lesson.container())
        .put("model", place.model())
        .put("memoryMiB", place.memoryMiB())
        .put("branch", place.branch())
        .put("node", place.node())
        .put("setup", place.setup())
        .put("handler", place.handler())
        .put("pod", witness.pod())
        .put("uid", witness.uid())
        .put("image", witness.image())
        .put("imageId", witness.imageId())
        .put("ranSeconds", witness.ran().toSeconds())
        .put("time", witness.time().toString())
        .put("suspended", lesson.suspended())
        .put("moved", lesson.moved());
  }

  private static Lesson lesson(Field json) {
    Function<String, String> text = key -> Text.plain(json.get(key).required().text(), 253);
    var place =
        new Lesson.Place(
            text.apply("model"),
            json.get("memoryMiB").integer(0),
            json.get("branch").integer(0),
            text.apply("node"),
            text.apply("setup"),
            text.apply("handler"));
    Instant time = json.get("time").instant();
    if (time == null || (place.isHardware() && place.model().isEmpty())) {
      throw json.bad("names no time, or no place");
    }
    return new Lesson(
        Cause.named(text.apply("cause")).orElseThrow(() -> json.get("cause").bad("is not known")),
        Words.parse(Lesson.Scope.class, text.apply("scope")),
        text.apply("namespace"),
        text.apply("container"),
        place,
        new Lesson.Witness(
            text.apply("pod"),
            text.apply("uid"),
            text.apply("image"),
            text.apply("imageId"),
            Duration.ofSeconds(json.get("ranSeconds").integer(0)),
            time),
        json.get("suspended").bool(false),
        json.get("moved").bool(false));
  }
}
