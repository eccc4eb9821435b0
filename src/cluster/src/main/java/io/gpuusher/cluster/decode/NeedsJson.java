package io.gpuusher.cluster.decode;

import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.Condition;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes a pod's needs as JSON for reports and events. It also writes and reads the needs record,
 * the annotation in which the webhook saves what it inferred at admission.
 */
public final class NeedsJson {
  public static final String ANNOTATION = "status.gpu-usher.io/needs";

  /** The label that marks a pod as admitted when its annotations have no space for the record. */
  public static final String OMITTED_LABEL = "status.gpu-usher.io/needs-omitted";

  private static final int VERSION = 1;
  private static final int MAX_LENGTH = 48 * 1024;

  /**
   * The kinds that the documented format keeps in {@code needs}. Every other kind goes into {@code
   * moreNeeds}, where a reader skips what it does not know. Never add to this set: during a rolling
   * upgrade, an older replica discards a whole record for one unknown kind in {@code needs}.
   */
  private static final Set<NeedKind> FIRST_KINDS =
      EnumSet.of(
          NeedKind.FEATURES,
          NeedKind.MIN_COMPUTE_CAPABILITY,
          NeedKind.CUDA_ARCHS,
          NeedKind.MIN_CUDA,
          NeedKind.MIN_DRIVER,
          NeedKind.MIN_GPU_MEMORY,
          NeedKind.INTERCONNECT,
          NeedKind.NVIDIA_REQUIRE);

  private static final Set<String> FIELDS = Set.of("name", "value", "from", "detail", "likely");

  private NeedsJson() {}

  /**
   * Returns the form for reports and events: an object for each need, with {@code name}, {@code
   * value}, {@code source}, {@code declared} and {@code certainty}.
   */
  public static ArrayNode list(Needs needs) {
    ArrayNode list = Json.array();
    for (Need need : needs.all()) {
      ObjectNode entry =
          list.addObject()
              .put("name", Words.of(need.kind()))
              .put("value", need.value())
              .put("source", need.source().toString())
              .put("declared", need.certainty() == Certainty.DECLARED)
              .put("certainty", Words.of(need.certainty()));
      if (need.condition().options().containsKey("relaxed")) {
        entry.put("relaxed", true);
      }
    }
    return list;
  }

  public static String annotation(Needs needs) {
    ObjectNode record = Json.object().put("version", VERSION).put("mode", Words.of(needs.mode()));
    record.putArray("needs");
    new TreeMap<>(needs.ranWellOn())
        .forEach((gpu, memoryMiB) -> record.withObjectProperty("ranWellOn").put(gpu, memoryMiB));
    for (Need need : needs.all()) {
      boolean likely = need.certainty() == Certainty.LIKELY;
      ObjectNode entry =
          record
              .withArrayProperty(likely || isNew(need) ? "moreNeeds" : "needs")
              .addObject()
              .put("name", Words.of(need.kind()))
              .put("value", need.value())
              .put("from", Words.of(need.source().kind()))
              .put("detail", need.source().detail());
      if (likely) {
        entry.put("likely", true);
      }
      new TreeMap<>(need.condition().options())
          .forEach(
              (key, value) -> {
                if (value.equals("true")) {
                  entry.put(key, true);
                } else {
                  entry.put(key, value);
                }
              });
    }
    return Json.MAPPER.writeValueAsString(record);
  }

  /** Returns whether a needs record says that its pod was admitted in {@code enforce}. */
  public static boolean saysEnforced(String annotation) {
    try {
      return Json.read(annotation).get("mode").text().equals(Words.of(Mode.ENFORCE));
    } catch (BadInput e) {
      return false;
    }
  }

  /**
   * Reads a needs record. The pod's author can edit the annotation, so a record that is malformed
   * or over the limits gives an empty result and no error.
   */
  static Optional<Needs> recorded(String annotation) {
    if (annotation.length() > MAX_LENGTH) {
      return Optional.empty();
    }
    try {
      Field record = Json.read(annotation);
      List<Field> entries = new ArrayList<>(record.get("needs").required().items());
      // A newer release may have recorded kinds of need that this one does not know. Skip those.
      record.get("moreNeeds").items().stream()
          .filter(
              entry ->
                  Arrays.stream(NeedKind.values())
                      .map(Words::of)
                      .anyMatch(entry.get("name").text()::equals))
          .forEach(entries::add);
      if (record.get("version").integer(0) != VERSION || entries.size() > Needs.MAX) {
        return Optional.empty();
      }
      return Optional.of(
              entries.stream()
                  .map(NeedsJson::need)
                  .sorted(Comparator.comparing(Need::kind))
                  .toList())
          .filter(needs -> needs.stream().mapToInt(Need::length).sum() <= Needs.MAX_LENGTH)
          .map(needs -> new Needs(needs, Mode.ENFORCE, "", ranWellOn(record.get("ranWellOn"))));
    } catch (BadInput | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  private static Map<String, Long> ranWellOn(Field gpus) {
    return gpus.keys().stream()
        .collect(Collectors.toUnmodifiableMap(gpu -> gpu, gpu -> gpus.get(gpu).integer(0)));
  }

  private static boolean isNew(Need need) {
    return !FIRST_KINDS.contains(need.kind())
        || (need.condition() instanceof MinCapability features && features.encodesVideo());
  }

  private static Need need(Field entry) {
    Source source =
        new Source(
            Words.parse(Source.Kind.class, entry.get("from").text()), entry.get("detail").text());
    Map<String, String> options = new HashMap<>();
    entry.keys().stream()
        .filter(key -> !FIELDS.contains(key))
        .forEach(key -> options.put(key, entry.get(key).text()));
    options.values().removeIf("false"::equals);
    Condition condition =
        Words.parse(NeedKind.class, entry.get("name").text())
            .read(entry.get("value").text(), options);
    return entry.get("likely").bool(false)
        ? new Need(condition, source, Certainty.LIKELY)
        : Need.of(condition, source);
  }
}
