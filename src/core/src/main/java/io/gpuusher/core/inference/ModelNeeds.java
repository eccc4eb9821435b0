package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Feature;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.PreferredMemory;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.model.Quantization;
import io.gpuusher.core.workload.model.Weights;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Derives the needs of the model that a container serves or trains: GPU memory, and a GPU that
 * supports the model's number format. If the model cannot be sized, the container prefers a large
 * GPU, since packing would otherwise treat the unknown need as none and choose the smallest.
 */
final class ModelNeeds implements NeedSource {
  private static final Engine ANY_SERVER = Engine.named("llm-server").orElseThrow();
  private static final Engine ANY_TRAINER = Engine.named("training").orElseThrow();
  private static final Capability AMPERE = new Capability(8, 0);

  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    Engine engine = engineOf(container).orElse(null);
    if (engine == null) {
      return;
    }
    Consumer<String> unknown = why -> unknownMemory(container, engine, why, evidence);
    if (engine.kind() == Engine.Kind.HOSTS
        || (engine.kind().servesOneModel() && !engine.equals(container.engine()))) {
      unknown.accept("the command line does not show which model is loaded");
      return;
    }
    LoadedModel model = LoadedModel.of(container, evidence, unknown).orElse(null);
    try {
      if (model != null && engine.kind() == Engine.Kind.TRAINS) {
        evidence.add(TrainingMemory.of(container, model));
      } else if (model != null) {
        served(container, engine, model, evidence);
      }
    } catch (IllegalArgumentException e) {
      unknown.accept(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns the program that loads a model or, failing that, the kind of program that the flags and
   * the image suggest.
   */
  private static Optional<Engine> engineOf(ContainerInfo container) {
    // KServe's transformers backend offloads to the CPU what does not fit, as llama.cpp does.
    if (container.runs("kserve")
        && container.flag(Flag.BACKEND).equals(Optional.of("huggingface"))) {
      return Engine.named("llama.cpp");
    }
    boolean trains =
        Stream.of(Flag.TRAINED_MODEL, Flag.NODES, Flag.PROCESSES)
            .anyMatch(flag -> container.flag(flag).isPresent());
    boolean namesModel =
        container.flag(Flag.MODEL_SOURCE).isPresent()
            || container
                .flag(Flag.MODEL_VARIABLE)
                .filter(name -> container.isLargeModel(name))
                .isPresent();
    return Optional.ofNullable(container.engine())
        .or(() -> Optional.of(ANY_TRAINER).filter(it -> trains))
        .or(container::engineOfImage)
        .or(() -> Optional.of(ANY_SERVER).filter(it -> namesModel));
  }

  private static void served(
      ContainerInfo container, Engine engine, LoadedModel model, Evidence evidence) {
    Optional<String> hidden = container.flag(Flag.HIDDEN);
    hidden.ifPresent(
        what ->
            evidence.note(
                "the model's size refuses no node, because "
                    + what
                    + " may change what is loaded"));
    boolean certain =
        hidden.isEmpty()
            && engine.kind() == Engine.Kind.FAILS
            && container.launch().trust() == Launch.Trust.CERTAIN;
    if (container.runs("vllm", "kserve")) {
      formats(container, model, certain, evidence);
      if (model.size().cache() == null) {
        evidence.note(
            "the KV cache is not counted, as the architecture of "
                + Text.quote(model.shortName())
                + " is not known; set models.hub");
      }
    }
    new ServingMemory(container, engine, model).needs(certain).forEach(evidence::add);
  }

  private static void unknownMemory(
      ContainerInfo container, Engine engine, String why, Evidence evidence) {
    MemorySize roomy = engine.roomy();
    if (evidence.has(NeedKind.MIN_GPU_MEMORY)) {
      return;
    }
    evidence.noteUnknownMemory(why);
    if (roomy != null) {
      String sign =
          engine.kind() == Engine.Kind.TRAINS
              ? "that launches a training run"
              : "that serves a model";
      evidence.add(
          new Need(
              new PreferredMemory(roomy, PreferredMemory.Basis.UNKNOWN),
              container.argument(sign),
              Certainty.LIKELY));
    }
  }

  private static void formats(
      ContainerInfo container, LoadedModel model, boolean certain, Evidence evidence) {
    Weights weights = model.size().weights();
    Source source = container.argument(model.name());
    if (weights.bf16() && container.flag(Flag.DTYPE).orElse("auto").equals("auto")) {
      evidence.add(
          Need.inferred(
              MinCapability.of(List.of(Feature.BF16)),
              source,
              certain && container.hasTrait("vllm", "no-bf16-fallback")));
    }
    Quantization quantization = weights.quantization();
    if (quantization != null && quantization.leastCapability() != null) {
      boolean needsAmpere =
          quantization.isFloatingPoint() && container.hasTrait("vllm", "fp8-from-ampere");
      evidence.add(
          Need.inferred(
              new MinCapability(needsAmpere ? AMPERE : quantization.leastCapability(), List.of()),
              source,
              certain));
    }
  }
}
