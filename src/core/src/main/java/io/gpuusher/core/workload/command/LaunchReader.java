package io.gpuusher.core.workload.command;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads one container's command line into a {@link Launch}. */
final class LaunchReader {
  private static final int MAX_INSTALLS = 16;
  private static final Pattern ENCODER =
      Pattern.compile("\\b(?:(?:h264|hevc|av1)_nvenc|nv(?:h264|h265|av1)enc|libx26[45])\\b");

  /** With one of these flags, a program only prints something and exits. */
  private static final Set<String> QUERIES = Set.of("--help", "-h", "--version", "-help");

  private record Started(Engine engine, Shell.Command command) {}

  private final ConfigMapValues configMaps;
  private final Variables variables;
  private final Arguments arguments = new Arguments();
  private final List<Started> started = new ArrayList<>();
  private final List<Install> installs = new ArrayList<>();
  private final Set<String> encoders = new HashSet<>();

  LaunchReader(List<Launch.Variable> env, ConfigMapValues configMaps) {
    this.configMaps = configMaps;
    this.variables = new Variables(configMaps);
    for (Launch.Variable variable : env) {
      String value = variable.value();
      if (value == null) {
        value = Variables.UNKNOWN;
      } else {
        value =
            variable.fromConfigMap() ? Variables.FROM_CONFIG_MAP + value : variables.expand(value);
      }
      variables.set(variable.name(), value);
    }
  }

  Launch read(List<String> command, List<String> args) {
    Map<String, String> named = new HashMap<>();
    for (String name : Flag.variableNames()) {
      variables.find(name).ifPresent(value -> named.put(name, arguments.valueOf(value)));
    }
    List<String> line = new ArrayList<>(command);
    line.addAll(args);
    line.replaceAll(variables::expand);
    var shell = new Shell(line, variables);
    List<Shell.Command> working = shell.commands().stream().filter(this::note).toList();
    List<Started> servers =
        started.stream().filter(it -> it.engine().kind().servesOneModel()).toList();
    boolean usesEntrypoint =
        command.isEmpty() && started.isEmpty() && working.size() == shell.commands().size();
    if (!servers.isEmpty()) {
      readServer(servers);
    } else if (usesEntrypoint
        && working.size() == 1
        && working.get(0).words().size() == line.size()) {
      arguments.readEngine(line, configMaps);
    } else {
      working.forEach(this::readOther);
    }
    return new Launch(
        Stream.concat(servers.stream(), started.stream())
            .map(Started::engine)
            .findFirst()
            .orElse(null),
        usesEntrypoint,
        Map.copyOf(arguments.flags()),
        Map.copyOf(named),
        List.copyOf(installs.subList(Math.max(0, installs.size() - MAX_INSTALLS), installs.size())),
        Set.copyOf(encoders),
        arguments.trust(),
        shell.usesOwnEnvironment(),
        "");
  }

  /**
   * Records the engine that a command starts, and its installs and encoders. Returns false for a
   * client or a request for help, whose flags say nothing about the GPU.
   */
  private boolean note(Shell.Command command) {
    List<String> words = command.words();
    Optional<Engine> engine = Engine.startedBy(words);
    if (engine.filter(it -> it.kind() == Engine.Kind.CLIENT).isPresent()
        || words.stream().anyMatch(LaunchReader::isQuery)) {
      return false;
    }
    engine.ifPresent(it -> started.add(new Started(it, command)));
    installs.addAll(Install.in(words, command.certain()));
    for (String word : words) {
      // These two searches rule out most words much faster than the pattern could.
      if (word.indexOf("nv") >= 0 || word.indexOf("26") >= 0) {
        for (Matcher match = ENCODER.matcher(word); match.find(); ) {
          encoders.add(match.group());
          trustAsFarAs(command);
        }
      }
    }
    return true;
  }

  private static boolean isQuery(String word) {
    return QUERIES.contains(word) || word.startsWith("--help=");
  }

  private void readServer(List<Started> servers) {
    Shell.Command first = servers.get(0).command();
    arguments.readEngine(first.words().subList(1, first.words().size()), configMaps);
    trustAsFarAs(first);
    if (servers.stream().anyMatch(it -> !it.command().words().equals(first.words()))) {
      arguments.flags().put(Flag.HIDDEN, "a choice of commands");
    }
    // A launcher such as Ray beside a server means that the server also uses the GPUs of other
    // pods.
    if (started.size() > servers.size()) {
      arguments.flags().put(Flag.MULTI_NODE, "");
    }
  }

  private void readOther(Shell.Command command) {
    if (arguments.read(command.words(), false)) {
      trustAsFarAs(command);
    }
  }

  private void trustAsFarAs(Shell.Command command) {
    if (!command.certain()) {
      arguments.distrust(Launch.Trust.MAY_NOT_RUN);
    }
  }
}
