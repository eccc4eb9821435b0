package io.gpuusher.core.needs;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The needs and options that a person has declared, either in a pod's annotations or in one entry
 * of {@code images.rules}. Both use the same keys and are parsed here.
 *
 * @param errors a message for each entry that could not be parsed, sorted by key
 */
public record Declaration(
    Map<NeedKind, Need> needs,
    @Nullable CudaCompatibility compatibility,
    @Nullable Mode mode,
    String group,
    List<String> errors) {
  public static final String PREFIX = "gpu-usher.io/";
  public static final List<String> RULE_KEYS =
      Stream.concat(
              Arrays.stream(NeedKind.values()).filter(NeedKind::isDeclarable).map(Words::of),
              Stream.of("cuda-compatibility"))
          .toList();
  public static final List<String> ANNOTATION_KEYS =
      Stream.concat(RULE_KEYS.stream(), Stream.of("group", "mode")).toList();

  private static final int MAX_ERRORS = 16;
  private static final int MAX_GROUP = 253;

  public static boolean isOurs(String annotation) {
    return annotation.regionMatches(true, 0, PREFIX, 0, PREFIX.length());
  }

  public static Declaration ofAnnotations(Map<String, String> annotations) {
    Map<String, String> ours = new TreeMap<>(annotations);
    ours.keySet().removeIf(key -> !isOurs(key));
    return read(
        ours, PREFIX, ANNOTATION_KEYS, key -> new Source(Source.Kind.ANNOTATION, PREFIX + key));
  }

  public static Declaration ofRule(String match, Map<String, String> values) {
    return read(new TreeMap<>(values), "", RULE_KEYS, key -> new Source(Source.Kind.RULE, match));
  }

  private static Declaration read(
      Map<String, String> values,
      String prefix,
      List<String> keys,
      Function<String, Source> source) {
    Map<NeedKind, Need> needs = new EnumMap<>(NeedKind.class);
    CudaCompatibility compatibility = null;
    Mode mode = null;
    String group = "";
    List<String> errors = new ArrayList<>();
    for (Map.Entry<String, String> entry : values.entrySet()) {
      String key = Text.fold(entry.getKey().substring(prefix.length()));
      String value = entry.getValue();
      try {
        switch (known(key, keys)) {
          case "cuda-compatibility" -> compatibility = Words.parse(CudaCompatibility.class, value);
          case "mode" -> mode = Words.parse(Mode.class, value);
          case "group" -> group = groupName(value);
          default -> {
            NeedKind kind = Words.parse(NeedKind.class, key);
            needs.put(kind, kind.read(value, source.apply(key)));
          }
        }
      } catch (IllegalArgumentException e) {
        errors.add(
            Text.plain(entry.getKey(), 80) + ": " + Text.quote(value) + ": " + e.getMessage());
        if (errors.size() == MAX_ERRORS) {
          break;
        }
      }
    }
    return new Declaration(needs, compatibility, mode, group, List.copyOf(errors));
  }

  private static String known(String key, List<String> keys) {
    if (!keys.contains(key)) {
      throw new IllegalArgumentException(
          "unknown key; expected one of " + String.join(", ", keys) + Spelling.hint(key, keys));
    }
    return key;
  }

  private static String groupName(String value) {
    String name = Text.fold(value);
    if (name.isEmpty() || name.length() > MAX_GROUP) {
      throw new IllegalArgumentException("expected a name of 1 to " + MAX_GROUP + " characters");
    }
    return Text.plain(name, MAX_GROUP);
  }
}
