package io.gpuusher.core.inference;

import io.gpuusher.core.command.Engine;
import io.gpuusher.core.command.Flag;
import io.gpuusher.core.command.Launch;
import io.gpuusher.core.cuda.Feature;
import io.gpuusher.core.cuda.MemorySize;
import io.gpuusher.core.image.CudaVariables;
import io.gpuusher.core.model.ModelRef;
import io.gpuusher.core.model.Quantization;
import io.gpuusher.core.model.Weights;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What the model that an engine loads needs: memory for its weights, and their number format. */
final class ModelNeeds implements NeedSource {
  /** Room for activations and a small cache beside the weights. */
  private static final double WORKING_SHARE = 1.1;

  private static final double WORKING_GIB = 1;
  private static final int MOST_GIB = 1 << 20;
  private static final Set<String> OFFLINE = Set.of("1", "on", "yes", "true");
  private static final Pattern HUB_SCHEME = Pattern.compile("^hf://");
  private static final Pattern NIM_FOLDER = Pattern.compile("^(?:.*/)?nim/");
  private static final Pattern FOLDERS = Pattern.compile("^.*/(?=[^/])");
  private static final Pattern NUMBER = Pattern.compile("\\d{1,9}(?:\\.\\d{0,9})?|\\.\\d{1,9}");

  /** The repository that a hub could be asked about. */
  static Optional<ModelRef> lookedUp(ContainerInfo container) {
    boolean offline =
        CudaVariables.HUB_OFFLINE.stream()
            .anyMatch(
                name -> OFFLINE.contains(Text.fold(container.spec().env().getOrDefault(name, ""))));
    return modelOf(container)
        .filter(model -> !offline && container.flag(Flag.MODEL).isPresent())
        .flatMap(model -> repositoryOf(model, container));
  }

  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    Engine engine = container.engine();
    String model = modelOf(container).orElse(null);
    if (engine == null || model == null) {
      return;
    }
    if (model.equals(Launch.UNKNOWN)) {
      evidence.note(
          "no memory is inferred: the model's name is not known until the container starts");
      return;
    }
    Optional<ModelRef> repository = repositoryOf(model, container);
    repository
        .flatMap(container.models().hub()::failure)
        .ifPresent(
            why -> evidence.note("the hub told nothing of " + Text.quote(model) + ": " + why));
    Weights found = container.models().weightsOf(model, repository).orElse(null);
    if (found == null) {
      evidence.note(
          "no memory is inferred: the name "
              + Text.quote(model)
              + " tells no size; set models.hub or models.rules");
      return;
    }
    Weights weights = container.flag(Flag.QUANTIZATION).map(found::quantizedBy).orElse(found);
    Optional<String> hidden = container.flag(Flag.HIDDEN);
    hidden.ifPresent(
        what ->
            evidence.note(
                "the model's size gives no bound, as " + what + " may change what is loaded"));
    boolean certain = hidden.isEmpty() && engine.whenShort() == Engine.WhenShort.FAILS;
    try {
      memory(container, engine, model, weights, certain, evidence);
    } catch (IllegalArgumentException e) {
      evidence.note("no memory is inferred: " + e.getMessage());
    }
    if (container.runs("vllm", "kserve")) {
      formats(container, new Source(Source.Kind.ARGUMENT, model), weights, certain, evidence);
    }
  }

  /**
   * Empty for an engine that runs on the CPU what does not fit. A NIM image is named for its model.
   */
  private static Optional<String> modelOf(ContainerInfo container) {
    Engine engine = container.engine();
    if (engine == null
        || engine.whenShort() == Engine.WhenShort.SPILLS
        || container.flag(Flag.BACKEND).equals(Optional.of("huggingface"))) {
      return Optional.empty();
    }
    return container
        .flag(Flag.MODEL)
        .map(name -> HUB_SCHEME.matcher(name).replaceFirst(""))
        .or(
            () ->
                container
                    .image()
                    .filter(image -> container.runs("nim"))
                    .map(image -> NIM_FOLDER.matcher(image.repository()).replaceFirst("")));
  }

  private static Optional<ModelRef> repositoryOf(String model, ContainerInfo container) {
    return ModelRef.parse(model, container.flag(Flag.REVISION).orElse(""));
  }

  private static void memory(
      ContainerInfo container,
      Engine engine,
      String model,
      Weights weights,
      boolean certain,
      Evidence evidence) {
    double gpusInFlags =
        number(container, Flag.TENSOR, 1, 1, 4096)
            * number(container, Flag.PIPELINE, 1, 1, 4096)
            * number(container, Flag.DATA, 1, 1, 4096);
    double gpusAtMost = Math.max(gpusInFlags, (double) container.spec().gpuCount());
    double gpusLikely = engine.usesAllGpus() || !certain ? gpusAtMost : gpusInFlags;
    double share = number(container, Flag.MEMORY_SHARE, engine.memoryShare(), 0.01, 1);
    double offload = number(container, Flag.OFFLOAD, 0, 0, MOST_GIB);
    double likelyWhole = WORKING_SHARE * weights.likelyGib() / share;
    String rest =
        (offload > 0 ? ", less " + gib(offload) + " offloaded" : "")
            + (share < 1 ? ", in " + share + " of a GPU" : "");
    String name =
        Text.plain(FOLDERS.matcher(model).replaceFirst(""), 48) + " " + weights.basis() + ": ";
    if (certain) {
      add(
          (weights.leastGib() / gpusAtMost - offload) / share,
          likelyWhole,
          name
              + "at least "
              + gib(weights.leastGib())
              + " over "
              + Phrases.count((long) gpusAtMost, "GPU")
              + rest,
          true,
          evidence);
    }
    if (weights.likelyGib() / gpusLikely > offload) {
      add(
          likelyWhole / gpusLikely - offload / share + WORKING_GIB,
          likelyWhole,
          name
              + gib(weights.likelyGib())
              + " and room to work over "
              + Phrases.count((long) gpusLikely, "GPU")
              + rest,
          false,
          evidence);
    }
  }

  private static void add(
      double gib, double wholeGib, String arithmetic, boolean proven, Evidence evidence) {
    if (gib >= 1 && gib < MOST_GIB) {
      evidence.add(
          Need.inferred(
              new MinMemory(MemorySize.ofGib(gib), (long) (wholeGib * 1024)),
              new Source(Source.Kind.ARGUMENT, arithmetic),
              proven));
    }
  }

  private static void formats(
      ContainerInfo container, Source source, Weights weights, boolean certain, Evidence evidence) {
    if (weights.bf16() && container.flag(Flag.DTYPE).orElse("auto").equals("auto")) {
      evidence.add(
          Need.inferred(
              MinCapability.of(List.of(Feature.BF16)),
              source,
              certain && container.lacksBf16Fallback("vllm")));
    }
    Quantization quantization = weights.quantization();
    if (quantization != null && quantization.leastCapability() != null) {
      evidence.add(
          Need.inferred(
              new MinCapability(quantization.leastCapability(), List.of()), source, certain));
    }
  }

  private static double number(
      ContainerInfo container, Flag flag, double fallback, double least, double most) {
    String text = container.flag(flag).orElse(null);
    if (text == null) {
      return fallback;
    }
    double value = NUMBER.matcher(text).matches() ? Double.parseDouble(text) : -1;
    if (value < least || value > most) {
      throw new IllegalArgumentException(
          "its "
              + Words.of(flag)
              + " size "
              + (text.equals(Launch.UNKNOWN)
                  ? "is not known until the container starts"
                  : Text.quote(text) + " is no such number"));
    }
    return value;
  }

  private static String gib(double amount) {
    return String.format(Locale.ROOT, "%.1f GiB", amount);
  }
}
