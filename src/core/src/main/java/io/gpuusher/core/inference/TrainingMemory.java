package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.PreferredMemory;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.model.Weights;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Estimates the GPU memory of a fine-tuning run whose model and method are on its command line.
 * Batch sizes and offloading change the figure a great deal, so the need is never more than likely.
 */
final class TrainingMemory {
  /**
   * A training method, with its peak memory as a multiple of the 16-bit weights. The likely figures
   * of {@code FULL} and {@code LORA} were measured on an H100 with gradient checkpointing and short
   * sequences.
   */
  private enum Method {
    /**
     * Training with AdamW takes 8 bytes for each parameter in pure bf16, and 16 with fp32 optimizer
     * states.
     */
    FULL("full fine-tuning", 4, 8),
    LORA("LoRA", 1.1, 1.6),
    QLORA("4-bit LoRA", 0.35, 0.8),
    /**
     * With 8-bit or factored optimizer states, the weights and their gradients take most of the
     * memory.
     */
    LEAN("full fine-tuning with a lean optimizer", 2, 6);

    final String words;
    final double likely;
    final double comfortable;

    Method(String words, double likely, double comfortable) {
      this.words = words;
      this.likely = likely;
      this.comfortable = comfortable;
    }
  }

  private static final Set<String> OFF = Set.of("false", "0", "no", "none");
  private static final Pattern FULL_ADAM =
      Pattern.compile("adamw?(?:_hf|_torch|_torch_fused|_apex_fused)?");

  private TrainingMemory() {}

  /**
   * Returns the memory need of the run.
   *
   * @throws IllegalArgumentException if the command line does not show the training method
   */
  static Need of(ContainerInfo container, LoadedModel model) {
    Method method =
        methodOf(container)
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "the command line does not show the training method"));
    // QLoRA's factor assumes 16-bit weights. A checkpoint that is already quantized does not shrink
    // again, so it is scaled back up first.
    Weights weights = model.size().weights();
    double gib = weights.likelyGib() * (weights.fullWidth() || method != Method.QLORA ? 1 : 3);
    double nodes =
        container
            .flag(Flag.NODES)
            .filter(it -> it.matches("[1-9]\\d{0,3}"))
            .map(Double::parseDouble)
            .orElse(0.0);
    double gpus = container.spec().gpuCount() * Math.max(1, nodes);
    boolean sharded = isOn(container, Flag.SHARDED);
    double comfortable = gib * method.comfortable / (sharded ? gpus : 1);
    Source source =
        container.argument(
            model.shortName()
                + " "
                + weights.basis()
                + ": "
                + method.words
                + " of "
                + MemorySize.describeGib(gib)
                + " of weights");
    // A launcher's config file can shard a run over more pods than we see, or offload it to the
    // CPU, so a run on several GPUs gets only a preference.
    if (sharded || gpus > 1) {
      return new Need(
          new PreferredMemory(MemorySize.ofGib(comfortable), PreferredMemory.Basis.ESTIMATE),
          source,
          Certainty.LIKELY);
    }
    double likely = gib * method.likely;
    return new Need(
        new MinMemory(
            MemorySize.ofGib(likely),
            new MinMemory.Estimate(
                (long) Math.ceil(likely * 1024), (long) (comfortable * 1024), 0, 0, 0)),
        source,
        Certainty.LIKELY);
  }

  private static Optional<Method> methodOf(ContainerInfo container) {
    String named = Text.fold(container.flag(Flag.METHOD).orElse(""));
    if (isOn(container, Flag.FOUR_BIT) || named.equals("qlora")) {
      return Optional.of(Method.QLORA);
    }
    if (isOn(container, Flag.LORA) || named.equals("lora")) {
      return Optional.of(Method.LORA);
    }
    // TRL trains all weights by default, but its config file may choose another method.
    boolean fullByDefault = container.runs("trl") && container.flag(Flag.CONFIG_FILE).isEmpty();
    if (named.equals("full")
        || container.flag(Flag.LORA).isPresent()
        || (named.isEmpty() && fullByDefault)) {
      return Optional.of(
          FULL_ADAM.matcher(container.flag(Flag.OPTIMIZER).orElse("adamw")).matches()
              ? Method.FULL
              : Method.LEAN);
    }
    return Optional.empty();
  }

  private static boolean isOn(ContainerInfo container, Flag flag) {
    return container.flag(flag).filter(value -> !OFF.contains(Text.fold(value))).isPresent();
  }
}
