package io.gpuusher.cluster.decode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.failure.StatedNeed;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.history.History;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes and reads the store of what the service has learned: lessons from GPU failures, the
 * history of good runs, and the results of image inspections. The store is one annotation of one
 * Lease, which all replicas watch and the commands read.
 */
public final class LessonsJson {
  public static final String LEASE = "gpu-usher-learned";
  public static final String ANNOTATION = "gpu-usher.io/learned";

  /**
   * The format's version. Raise it with any change that an earlier release would misread, such as a
   * new cause. Version 1 lacks the history and a lesson's strikes, so each of its lessons counts as
   * seen once.
   */
  private static final int VERSION = 2;

  /** The API server allows 256 KiB for all the annotations of an object. */
  private static final int MAX_BYTES = 254 * 1024;

  /** The JSON of the values that the reader assumes for a missing field. */
  private static final Set<String> DEFAULTS = Set.of("\"\"", "0", "false", "[]");

  private LessonsJson() {}

  /**
   * Reads the annotation, where empty text is an empty store. Throws {@link BadInput} if the text
   * is damaged or has a newer version.
   */
  public static StoredLessons read(String text) {
    if (text.isEmpty()) {
      return StoredLessons.NONE;
    }
    long version = 0;
    try {
      Field root = Json.read(text);
      version = root.get("version").required().integer(0);
      if (version < 1 || version > VERSION) {
        throw new BadInput("this release reads versions 1 to " + VERSION);
      }
      Map<String, String> images = new LinkedHashMap<>();
      root.get("images").keys().forEach(key -> images.put(key, root.get("images").get(key).text()));
      return new StoredLessons(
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
              + (version == 0 ? "" : ", in version " + version + ",")
              + " cannot be read: "
              + e.getMessage());
    }
  }

  /** Writes the annotation. The history is cut down if the whole would exceed the size limit. */
  public static String write(StoredLessons learned) {
    String text = toText(learned);
    History history = learned.history();
    while (text.getBytes(UTF_8).length > MAX_BYTES && history.size() > 0) {
      history = history.limitedTo(history.size() * 3 / 4);
      text = toText(learned.withHistory(history));
    }
    return text;
  }

  private static String toText(StoredLessons learned) {
    ObjectNode root = Json.object().put("version", VERSION);
    ArrayNode list = root.putArray("lessons");
    learned.lessons().forEach(it -> list.add(compact(it)));
    root.set("history", HistoryJson.write(learned.history()));
    learned.images().labels().forEach(root.putObject("images")::put);
    return root.put("inspector", learned.inspector())
        .put("inspectorUntil", learned.inspectorUntil().toString())
        .toString();
  }

  /**
   * Omits the fields that have their default value, as most do, to save space in the annotation.
   */
  private static ObjectNode compact(Lesson lesson) {
    ObjectNode json = toJson(lesson);
    json.properties().removeIf(field -> DEFAULTS.contains(field.getValue().toString()));
    return json;
  }

  public static ObjectNode toJson(Lesson lesson) {
    Lesson.Place place = lesson.place();
    Lesson.Witness witness = lesson.witness();
    ObjectNode json =
        Json.object()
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
            .put("moved", lesson.moved())
            .put("ended", witness.ended().toString())
            .put("strikes", lesson.strikes().count())
            .put("reopened", lesson.strikes().reopened())
            .put("minCapability", Objects.toString(lesson.stated().capability(), ""))
            .put("minMemoryMiB", lesson.stated().memoryMiB());
    lesson.strikes().revisions().forEach(json.putArray("revisions")::add);
    return json;
  }

  private static Lesson lesson(Field json) {
    Function<String, String> text = key -> Text.plain(json.get(key).text(), 253);
    var place =
        new Lesson.Place(
            text.apply("model"),
            json.get("memoryMiB").integer(0),
            json.get("branch").integer(0),
            text.apply("node"),
            text.apply("setup"),
            text.apply("handler"));
    Instant time = json.get("time").instant();
    if (time == null
        || text.apply("namespace").isEmpty()
        || (place.isHardware() && place.model().isEmpty())) {
      throw json.bad("names no time, no namespace or no place");
    }
    return new Lesson(
        Cause.named(text.apply("cause")).orElseThrow(() -> json.get("cause").bad("is not known")),
        Words.parse(Lesson.Scope.class, text.apply("scope")),
        text.apply("namespace"),
        text.apply("container"),
        place,
        new StatedNeed(
            Capability.parse(text.apply("minCapability")).orElse(null),
            json.get("minMemoryMiB").integer(0)),
        new Lesson.Witness(
            text.apply("pod"),
            text.apply("uid"),
            text.apply("image"),
            text.apply("imageId"),
            Duration.ofSeconds(json.get("ranSeconds").integer(0)),
            time,
            Objects.requireNonNullElse(json.get("ended").instant(), time)),
        new Lesson.Strikes(
            (int) Math.max(1, Math.min(json.get("strikes").integer(1), Integer.MAX_VALUE)),
            json.get("revisions").map(Field::text),
            json.get("reopened").bool(false)),
        json.get("suspended").bool(false),
        json.get("moved").bool(false));
  }
}
