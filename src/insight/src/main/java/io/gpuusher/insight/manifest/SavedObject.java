package io.gpuusher.insight.manifest;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import java.io.BufferedReader;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * One Kubernetes object in a YAML or JSON file. {@link Manifest}, {@link Definitions} and {@link
 * SavedCluster} all read their files through {@link #read}.
 */
record SavedObject(String kind, LocatedValue place) {
  private static final String LIST = "List";
  private static final Pattern KIND = Pattern.compile("[A-Za-z][A-Za-z0-9-]*");

  /**
   * The kinds that are recognised by name and not by shape. A kind that differs from one of these
   * only in case is an error, because the object would otherwise be skipped silently.
   */
  private static final List<String> READ_BY_KIND =
      List.of(
          LIST,
          "Node",
          "Pod",
          "Namespace",
          "RuntimeClass",
          "Lease",
          "NodePool",
          "ResourceSlice",
          "DeviceClass",
          "ResourceClaim",
          "ResourceClaimTemplate",
          "DaemonSet",
          "ConfigMap",
          "RayService",
          "DynamoGraphDeployment",
          "InferenceService",
          "TrainJob");

  /**
   * Passes each object to {@code each} as soon as it is parsed, including the items of lists.
   * Throws {@link BadInput} for anything that is not a Kubernetes object.
   *
   * @return a message for each key that occurs twice in an object
   */
  static Map<String, String> read(BufferedReader text, Consumer<SavedObject> each) {
    var documents = new AtomicInteger();
    Map<String, String> repeatedKeys = new LinkedHashMap<>();
    Documents.read(
        text,
        (list, item) -> take(list, new LocatedValue(documents.get(), item), each),
        document -> {
          refuseRepeated("items", document.repeatedKeys());
          document.repeatedKeys().forEach(repeatedKeys::putIfAbsent);
          collect(new LocatedValue(documents.getAndIncrement(), document.root()), "", each);
        });
    if (documents.get() == 0) {
      throw new BadInput("holds no Kubernetes object");
    }
    return repeatedKeys;
  }

  /**
   * Throws {@link BadInput} if {@code key} is repeated, as happens when two outputs of kubectl are
   * joined without {@code ---}. The later value would win, and the earlier objects would be lost.
   */
  static void refuseRepeated(String key, Map<String, String> repeatedKeys) {
    if (repeatedKeys.containsKey(key)) {
      throw new BadInput(
          repeatedKeys.get(key) + "; put a line of --- between two outputs of kubectl");
    }
  }

  /**
   * Handles a list's item while the list is still being parsed, and returns false if the item must
   * wait for the list's kind. The API server writes that kind before the items. kubectl writes it
   * after them, but gives each item its own kind.
   */
  private static boolean take(Field list, LocatedValue item, Consumer<SavedObject> each) {
    String kind = list.node().path("kind").asString("");
    boolean known = kind.isEmpty() ? item.node().has("kind") : kind.endsWith(LIST);
    if (known) {
      collect(item, kind.replaceFirst(LIST + "$", ""), each);
    }
    return known;
  }

  /**
   * Passes on the object, or each object of a list. The items of a list from the API server have no
   * kind of their own, so they get {@code impliedKind}.
   */
  private static void collect(LocatedValue place, String impliedKind, Consumer<SavedObject> each) {
    JsonNode node = place.node();
    if (node.isArray()) {
      place.items().forEach(item -> collect(item, impliedKind, each));
    } else if (node.isValueNode() && !node.isNull()) {
      throw place.field().bad("expected a Kubernetes object, found " + Text.quote(node.asString()));
    } else if (!node.isEmpty()) {
      String stated = kind(place.field().get("kind"));
      String kind = stated.isEmpty() ? impliedKind : stated;
      if (kind.isEmpty()) {
        throw new BadInput(
            place.get(node.propertyNames().iterator().next()).linePrefix()
                + "the object has no kind, so it is not a Kubernetes object");
      }
      if (kind.endsWith(LIST) && node.has("items")) {
        String itemKind = kind.substring(0, kind.length() - LIST.length());
        place.get("items").items().forEach(item -> collect(item, itemKind, each));
      } else {
        each.accept(new SavedObject(kind, place));
      }
    }
  }

  private static String kind(Field field) {
    String kind = field.text();
    if (!READ_BY_KIND.contains(kind) && READ_BY_KIND.stream().anyMatch(kind::equalsIgnoreCase)) {
      throw field.bad(Text.quote(kind) + " is no kind" + Spelling.hint(kind, READ_BY_KIND));
    }
    if (!kind.isEmpty() && !KIND.matcher(kind).matches()) {
      throw field.bad("expected a kind in ASCII letters and digits, found " + Text.quote(kind));
    }
    return kind;
  }

  Field field() {
    return place.field();
  }

  LocatedValue metadata() {
    return place.get("metadata");
  }

  String name() {
    Field name = metadata().field().get("name");
    return (name.isPresent() ? name : metadata().field().get("generateName")).text();
  }

  String namespace(String fallback) {
    String stated = metadata().field().get("namespace").text();
    return stated.isEmpty() ? fallback : stated;
  }

  /**
   * Returns whether the object belongs to this API group, where the core group's name is empty. The
   * kind alone is not enough, because other groups also define kinds such as Node and NodePool. An
   * object without {@code apiVersion} matches any group.
   */
  boolean isOf(String group) {
    String version = field().get("apiVersion").text();
    return version.isEmpty()
        || version.substring(0, Math.max(0, version.indexOf('/'))).equals(group);
  }
}
