package io.gpuusher.core.workload.command;

import io.gpuusher.core.text.Text;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * Collects the values of the known {@link Flag}s from a command's words, and tracks how far they
 * can be trusted.
 */
final class Arguments {
  private static final int MAX_VALUE = 256;
  private static final Pattern SWITCH =
      Pattern.compile("--(?:enable|disable|no|trust|enforce)[-_]");

  private final Map<Flag, String> flags = new EnumMap<>(Flag.class);
  private Launch.Trust trust = Launch.Trust.CERTAIN;

  Map<Flag, String> flags() {
    return flags;
  }

  Launch.Trust trust() {
    return trust;
  }

  void distrust(Launch.Trust reason) {
    trust = reason.compareTo(trust) > 0 ? reason : trust;
  }

  /**
   * Reads the arguments of an engine, and its config file if that comes from a ConfigMap. The
   * command line overrides the file.
   */
  void readEngine(List<String> arguments, ConfigMapValues configMaps) {
    List<String> rest =
        arguments.subList(arguments.indexOf("serve") == 0 ? 1 : 0, arguments.size());
    read(rest, true);
    String file = flags.remove(Flag.CONFIG_FILE);
    if (file != null) {
      configMaps
          .argumentsIn(file)
          .ifPresentOrElse(
              settings -> {
                Map<Flag, String> typed = Map.copyOf(flags);
                read(settings, true);
                flags.putAll(typed);
                distrust(Launch.Trust.CONFIG_MAP);
              },
              () -> flags.put(Flag.HIDDEN, "--config"));
    }
  }

  /** Reads the known flags among the words, and returns whether there was any. */
  boolean read(List<String> words, boolean ofEngine) {
    boolean found = false;
    for (int index = 0; index < words.size(); index++) {
      String marked = words.get(index);
      String word = Variables.unmarked(marked);
      if (!word.startsWith("-")) {
        if (ofEngine) {
          readOperand(marked, index == 0);
        }
        continue;
      }
      int equals = word.indexOf('=');
      String name = equals < 0 ? word : word.substring(0, equals);
      String value = equals < 0 ? "" : word.substring(equals + 1);
      if (equals < 0 && index + 1 < words.size() && takesValue(name, words.get(index + 1))) {
        value = words.get(++index);
      }
      Flag flag = Flag.of(name, ofEngine).orElse(null);
      if (flag != null) {
        found = true;
        noteMarks(marked);
        flags.put(flag, flag == Flag.HIDDEN ? Text.plain(name, 64) : valueOf(value));
      }
      if (flag == Flag.HIDDEN && (name + value).contains("num_hidden_layers")) {
        flags.put(Flag.RESIZED, "");
      }
    }
    return found;
  }

  private static boolean takesValue(String name, String next) {
    String word = Variables.unmarked(next);
    return !SWITCH.matcher(name).lookingAt() && (!word.startsWith("-") || word.equals("-1"));
  }

  /**
   * Reads an argument that is no flag. An engine's first such argument is its model. An unknown
   * variable in this position may expand to any number of flags.
   */
  private void readOperand(String word, boolean first) {
    if (word.equals(Variables.UNKNOWN)) {
      flags.put(Flag.HIDDEN, "a variable");
    }
    if (first) {
      flags.put(Flag.MODEL, valueOf(word));
    }
  }

  /** Returns the value as the program would see it, or {@link Launch#UNKNOWN}. */
  String valueOf(String marked) {
    noteMarks(marked);
    String value = Variables.unmarked(marked);
    // The end of a path names the model even if the bucket before it is unknown.
    String tail = value.substring(value.lastIndexOf(Variables.UNKNOWN) + 1);
    boolean usable = tail.equals(value) || (tail.startsWith("/") && tail.length() > 1);
    return usable && tail.length() <= MAX_VALUE ? tail : Variables.UNKNOWN;
  }

  private void noteMarks(String word) {
    if (word.contains(Variables.FROM_CONFIG_MAP)) {
      distrust(Launch.Trust.CONFIG_MAP);
    } else if (word.contains(Variables.GUESSED)) {
      distrust(Launch.Trust.MAY_NOT_RUN);
    }
  }
}
