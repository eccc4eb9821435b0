package io.gpuusher.core.workload.command;

import io.gpuusher.core.text.Words;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Everything that a container's command line says about its use of GPUs. The command line itself is
 * not kept, since it may be long and may hold secrets.
 *
 * @param engine the server or training launcher that the command starts, or null
 * @param usesEntrypoint whether the words are arguments to the image's own entrypoint
 * @param flags the engine's flags or, without an engine, those of any command. A value that cannot
 *     be known is {@link #UNKNOWN}
 * @param variables the container's environment variables that stand for flags
 * @param installs the Python packages that the command installs, in order
 * @param encoders the video encoders that the command names
 * @param ownEnvironment whether Python runs from a virtual environment, which may hold another
 *     framework build than the image's
 * @param privateOrigin the names of the objects that supplied values which no message may quote,
 *     such as {@code ConfigMap/settings}; empty if every value may be quoted
 */
public record Launch(
    @Nullable Engine engine,
    boolean usesEntrypoint,
    Map<Flag, String> flags,
    Map<String, String> variables,
    List<Install> installs,
    Set<String> encoders,
    Trust trust,
    boolean ownEnvironment,
    String privateOrigin) {
  public static final String UNKNOWN = Variables.UNKNOWN;
  public static final Launch NONE =
      new Launch(null, true, Map.of(), Map.of(), List.of(), Set.of(), Trust.CERTAIN, false, "");

  private static final Pattern RUN = Pattern.compile("^(?:RUN )?(?:\\|\\d+ )?");
  private static final Pattern SHELL_OPTION = Pattern.compile(" -c ");
  private static final List<Flag> SIZES = List.of(Flag.TENSOR, Flag.PIPELINE, Flag.DATA);

  /** How far the flags and encoders can be trusted. Only a {@code CERTAIN} launch proves a need. */
  public enum Trust {
    CERTAIN,
    /**
     * A flag belongs to a command that may not run, or comes from a variable whose value may
     * differ.
     */
    MAY_NOT_RUN,
    /** A flag comes from another object, which may change before the container starts. */
    CONFIG_MAP
  }

  /** A variable of a container; {@code value} is null where it cannot be read. */
  public record Variable(String name, @Nullable String value, boolean fromConfigMap) {
    public Variable(String name, @Nullable String value) {
      this(name, value, false);
    }
  }

  public static Launch of(List<String> command, List<String> args, List<Variable> env) {
    return of(command, args, env, ConfigMapValues.NONE);
  }

  public static Launch of(
      List<String> command, List<String> args, List<Variable> env, ConfigMapValues configMaps) {
    return new LaunchReader(env, configMaps).read(command, args);
  }

  /**
   * Returns the packages that a line of an image's history installs. Such a line starts with the
   * build arguments, which are read as shell assignments.
   */
  public static List<Install> installsOfHistory(String line) {
    String script = RUN.matcher(line).replaceFirst("");
    return of(
            List.of("sh", "-c", SHELL_OPTION.matcher(script).replaceFirst("\n")),
            List.of(),
            List.of())
        .installs();
  }

  /** Returns this launch with the URI from which KServe fetches the model. */
  public Launch withModelSource(String uri) {
    Map<Flag, String> more = new HashMap<>(flags);
    more.put(Flag.MODEL_SOURCE, new Arguments().valueOf(uri));
    return new Launch(
        engine,
        usesEntrypoint,
        Map.copyOf(more),
        variables,
        installs,
        encoders,
        trust,
        ownEnvironment,
        privateOrigin);
  }

  /**
   * Returns this launch as one that depends on other objects, which may change before the container
   * starts.
   */
  public Launch dependingOnObjects(String privateOrigin) {
    return new Launch(
        engine,
        usesEntrypoint,
        flags,
        variables,
        installs,
        encoders,
        Trust.CONFIG_MAP,
        ownEnvironment,
        privateOrigin);
  }

  /** Returns this launch for a container in which a controller later starts {@code server}. */
  public Launch hosting(Launch server) {
    Map<Flag, String> more = new HashMap<>(server.flags);
    more.put(Flag.MULTI_NODE, "");
    return new Launch(
        server.engine,
        false,
        Map.copyOf(more),
        variables,
        installs,
        encoders,
        Trust.CONFIG_MAP,
        ownEnvironment,
        privateOrigin);
  }

  /** Returns the launch that results when these arguments follow an image's entrypoint. */
  public Launch after(Launch entrypoint) {
    Map<Flag, String> both = new HashMap<>(entrypoint.flags);
    both.putAll(flags);
    return new Launch(
        entrypoint.engine,
        true,
        Map.copyOf(both),
        variables,
        installs,
        encoders,
        trust,
        ownEnvironment,
        privateOrigin);
  }

  /**
   * Returns a flag's value. A parallel size that cannot be known is reported as absent, and sets
   * {@link Flag#HIDDEN} instead.
   */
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

  /**
   * Returns the flag's value or, failing that, the value of a variable that this engine reads in
   * its place.
   */
  private Optional<String> given(Flag flag, String engineName) {
    if (flags.containsKey(flag) || variables.isEmpty()) {
      return Optional.ofNullable(flags.get(flag));
    }
    return variables.entrySet().stream()
        .filter(it -> Flag.ofVariable(engineName, it.getKey()).equals(Optional.of(flag)))
        .min(Map.Entry.comparingByKey())
        .map(Map.Entry::getValue);
  }
}
