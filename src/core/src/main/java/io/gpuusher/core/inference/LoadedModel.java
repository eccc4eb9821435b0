package io.gpuusher.core.inference;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.CudaVariables;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.core.workload.model.ModelSize;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The model that a container loads, found from its flags and variables.
 *
 * @param name a repository on the model hub, a path or a URI
 * @param repository empty unless the name is a repository on the hub
 */
record LoadedModel(String name, Optional<ModelRef> repository, ModelSize size) {
  private static final Set<String> OFFLINE = Set.of("1", "on", "yes", "true");
  private static final Pattern HUB_SCHEME = Pattern.compile("^hf://");
  private static final Pattern NIM_FOLDER = Pattern.compile("^(?:.*/)?nim/");
  private static final Pattern FOLDERS = Pattern.compile("^.*/(?=[^/])");

  /** KServe mounts every model here, wherever it comes from. */
  private static final String KSERVE_FOLDER = "/mnt/models";

  /**
   * Returns the repository to look up on the model hub, if the container loads its model from
   * there.
   */
  static Optional<ModelRef> lookedUp(ContainerInfo container) {
    boolean offline =
        CudaVariables.HUB_OFFLINE.stream()
            .anyMatch(
                name -> OFFLINE.contains(Text.fold(container.spec().env().getOrDefault(name, ""))));
    boolean served = container.engine() != null && container.engine().kind().servesOneModel();
    return nameIn(container)
        .filter(name -> !offline && (served || container.flag(Flag.TRAINED_MODEL).isPresent()))
        .flatMap(name -> repositoryOf(name, container));
  }

  /**
   * Returns the container's model with its size. If there is none, passes the reason to {@code
   * whyNot}.
   */
  static Optional<LoadedModel> of(
      ContainerInfo container, Evidence evidence, Consumer<String> whyNot) {
    Optional<String> given = nameIn(container);
    Optional<ModelRef> repository = given.flatMap(name -> repositoryOf(name, container));
    repository
        .flatMap(container.models().hub()::failure)
        .ifPresent(
            why ->
                evidence.note(
                    "the model hub gave no answer about "
                        + Text.quote(given.orElseThrow())
                        + ": "
                        + why));
    Optional<LoadedModel> model =
        given
            .flatMap(name -> sized(name, repository, container))
            .or(() -> repository.isPresent() ? Optional.empty() : byHints(container));
    if (container.flag(Flag.RESIZED).isPresent()) {
      whyNot.accept("an override changes the number of the model's layers");
      return Optional.empty();
    }
    if (model.isEmpty()) {
      whyNot.accept(given.map(LoadedModel::whyUnsized).orElse("the command line names no model"));
    }
    return model;
  }

  /** Returns the model's name without its publisher or folders, for messages. */
  String shortName() {
    String inCache = name.replaceFirst("/snapshots/.*", "");
    return Text.plain(FOLDERS.matcher(inCache).replaceFirst(""), 48);
  }

  private static String whyUnsized(String name) {
    return name.equals(Launch.UNKNOWN)
        ? "the model's name is not known until the container starts"
        : "the name "
            + Text.quote(name)
            + " shows no size, and neither models.hub nor models.rules gives one";
  }

  private static Optional<String> nameIn(ContainerInfo container) {
    Optional<String> named =
        container.flag(Flag.TRAINED_MODEL).or(() -> container.flag(Flag.MODEL));
    Optional<String> source = container.flag(Flag.MODEL_SOURCE);
    boolean isWholeMount =
        named.map(it -> it.equals(KSERVE_FOLDER) || it.equals(KSERVE_FOLDER + "/")).orElse(true);
    return (isWholeMount && source.isPresent() ? source : named)
        .map(it -> HUB_SCHEME.matcher(it).replaceFirst(""));
  }

  private static Optional<ModelRef> repositoryOf(String name, ContainerInfo container) {
    return ModelRef.parse(name, container.flag(Flag.REVISION).orElse(""));
  }

  /**
   * Guesses the model when its path shows no size. A NIM names its model in the image's name, and
   * other servers often name it in the name under which they serve it.
   */
  private static Optional<LoadedModel> byHints(ContainerInfo container) {
    Optional<String> image =
        container
            .image()
            .filter(it -> container.runs("nim") && container.flag(Flag.MODEL).isEmpty())
            .map(it -> NIM_FOLDER.matcher(it.repository()).replaceFirst(""));
    return Stream.of(image, container.flag(Flag.SERVED_NAME))
        .flatMap(Optional::stream)
        .flatMap(name -> sized(name, Optional.empty(), container).stream())
        .findFirst();
  }

  private static Optional<LoadedModel> sized(
      String name, Optional<ModelRef> repository, ContainerInfo container) {
    return container
        .models()
        .sizeOf(name, repository)
        .map(size -> container.flag(Flag.QUANTIZATION).map(size::quantizedBy).orElse(size))
        .filter(size -> size.weights().likelyGib() > 0)
        .map(size -> new LoadedModel(name, repository, size));
  }
}
