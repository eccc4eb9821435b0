package io.gpuusher.core.command;

import io.gpuusher.core.text.Words;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * All that a container's command line says of its GPUs. The line itself is not kept.
 *
 * @param engine the one that it starts; null for none
 * @param usesEntrypoint its words are arguments to the image's own program
 * @param flags those of the engine, or else of any of its commands; {@link #UNKNOWN} where a value
 *     cannot be known
 * @param variables those that stand for flags
 * @param installs in their order
 * @param encoders the video encoders that it names
 */
public record Launch(
    @Nullable Engine engine,
    boolean usesEntrypoint,
    Map<Flag, String> flags,
    Map<String, String> variables,
    List<Install> installs,
    Set<String> encoders) {
  public static final String UNKNOWN = Variables.UNKNOWN;
  public static final Launch NONE = new Launch(null, true, Map.of(), Map.of(), List.of(), Set.of());

  private static final Pattern ENCODER =
      Pattern.compile("\\b(?:(?:h264|hevc|av1)_nvenc|nv(?:h264|h265|av1)enc|libx26[45])\\b");
  private static final Pattern SWITCH =
      Pattern.compile("--(?:enable|disable|no|trust|enforce)[-_]");
  private static final Pattern RUN = Pattern.compile("^(?:RUN )?(?:\\|\\d+ )?");
  private static final Pattern SHELL_OPTION = Pattern.compile(" -c ");
  private static final List<Flag> SIZES = List.of(Flag.TENSOR, Flag.PIPELINE, Flag.DATA);
  private static final int MAX_VALUE = 256;
  private static final int MAX_INSTALLS = 16;

  /** A variable of a container; {@code value} is null where it comes from elsewhere. */
  public record Variable(String name, @Nullable String value) {}

  public static Launch of(List<String> command, List<String> args, List<Variable> env) {
    var variables = new Variables();
    Map<String, String> named = new HashMap<>();
    for (Variable variable : env) {
      String value = variable.value() == null ? UNKNOWN : variables.expand(variable.value());
      variables.set(variable.name(), value);
      if (Flag.isVariable(variable.name())) {
        named.put(variable.name(), bounded(value));
      }
    }
    List<String> line = new ArrayList<>(command);
    line.addAll(args);
    line.replaceAll(variables::expand);
    List<List<String>> commands = Shell.commands(line, variables);
    List<List<String>> engines = new ArrayList<>();
    List<Install> installs = new ArrayList<>();
    Set<String> encoders = new HashSet<>();
    for (List<String> words : commands) {
      Engine.startedBy(words).ifPresent(engine -> engines.add(words));
      installs.addAll(Install.in(words));
      addEncoders(words, encoders);
    }
    boolean usesEntrypoint = command.isEmpty() && engines.isEmpty();
    Map<Flag, String> flags = new EnumMap<>(Flag.class);
    if (usesEntrypoint && commands.size() == 1 && commands.get(0).size() == line.size()) {
      readEngine(line, flags);
    } else if (engines.isEmpty()) {
      commands.forEach(words -> read(words, false, flags));
    } else {
      readEngine(engines.get(0).subList(1, engines.get(0).size()), flags);
    }
    if (engines.size() > 1 && Collections.frequency(engines, engines.get(0)) < engines.size()) {
      flags.put(Flag.HIDDEN, "a choice of commands");
    }

    return new Launch(
        engines.isEmpty() ? null : Engine.startedBy(engines.get(0)).orElseThrow(),
        usesEntrypoint,
        Map.copyOf(flags),
        Map.copyOf(named),
        List.copyOf(installs.subList(Math.max(0, installs.size() - MAX_INSTALLS), installs.size())),
        Set.copyOf(encoders));
  }

  private static void addEncoders(List<String> command, Set<String> encoders) {
    String line = String.join(" ", command);
    if (!command.get(0).equals("grep") && (line.contains("enc") || line.contains("libx"))) {
      for (Matcher match = ENCODER.matcher(line); match.find(); ) {
        encoders.add(match.group());
      }
    }
  }

  /** What a line of an image's history installs. Its build arguments come first, as in a shell. */
  public static List<Install> installsOfHistory(String line) {
    String script = RUN.matcher(line).replaceFirst("");
    return of(
            List.of("sh", "-c", SHELL_OPTION.matcher(script).replaceFirst("\n")),
            List.of(),
            List.of())
        .installs();
  }

  /** A parallel size that cannot be known is left out, and shows as {@link Flag#HIDDEN}. */
  public Optional<String> value(Flag flag, String engineName) {
    Predicate<Flag> isUnknownSize =
        it -> SIZES.contains(it) && given(it, engineName).equals(Optional.of(UNKNOWN));
    if (flag == Flag.HIDDEN) {
      return given(flag, engineName)
          .or(
              () ->
                  SIZES.stream()
                      .filter(isUnknownSize)
                      .findFirst()
                      .map(size -> "the unknown " + Words.of(size) + " size"));
    }
    return isUnknownSize.test(flag) ? Optional.empty() : given(flag, engineName);
  }

  /** The flag, or else the variable that stands for it in this engine. */
  private Optional<String> given(Flag flag, String engineName) {
    if (flags.containsKey(flag) || variables.isEmpty()) {
      return Optional.ofNullable(flags.get(flag));
    }
    return variables.entrySet().stream()
        .filter(it -> Flag.ofVariable(engineName, it.getKey()).equals(Optional.of(flag)))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private static void readEngine(List<String> arguments, Map<Flag, String> flags) {
    List<String> rest =
        arguments.subList(arguments.indexOf("serve") == 0 ? 1 : 0, arguments.size());
    if (!rest.isEmpty() && !rest.get(0).startsWith("-")) {
      flags.put(Flag.MODEL, bounded(rest.get(0)));
    }
    read(rest, true, flags);
  }

  private static void read(List<String> words, boolean ofEngine, Map<Flag, String> flags) {
    for (int at = 0; at < words.size(); at++) {
      String word = words.get(at);
      if (!word.startsWith("-")) {
        // It may hold any number of flags.
        if (ofEngine && at > 0 && word.equals(UNKNOWN)) {
          flags.put(Flag.HIDDEN, "a variable");
        }
        continue;
      }
      int equals = word.indexOf('=');
      String name = equals < 0 ? word : word.substring(0, equals);
      boolean follows =
          equals < 0
              && !SWITCH.matcher(name).lookingAt()
              && at + 1 < words.size()
              && !words.get(at + 1).startsWith("-");
      String value = equals >= 0 ? word.substring(equals + 1) : follows ? words.get(++at) : "";
      Flag.of(name, ofEngine)
          .ifPresent(flag -> flags.put(flag, flag == Flag.HIDDEN ? name : bounded(value)));
    }
  }

  private static String bounded(String value) {
    return value.length() > MAX_VALUE || value.contains(UNKNOWN) ? UNKNOWN : value;
  }
}
