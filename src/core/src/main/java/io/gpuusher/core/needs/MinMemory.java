package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.verdict.Effect;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Requires a minimum amount of memory on each GPU or MIG slice that the pod gets.
 *
 * @param estimate how the size was derived from a model; {@link Estimate#NONE} for a declared size
 * @param split how the size changes with the tensor parallel size; null if that is not known
 */
public record MinMemory(MemorySize size, Estimate estimate, @Nullable TensorSplit split)
    implements Condition {
  private static final String SPLIT = "tensorSplit";

  /**
   * Further figures from sizing a model, which rank tight fits lower and make the advice in a
   * refusal specific. Each figure is 0 where it does not apply.
   *
   * @param modelMiB the memory that the whole model is likely to take, summed over all its GPUs
   * @param comfortableMiB the GPU size below which the fit is tight, so that a larger GPU is
   *     preferred
   * @param sharePercent the part of the GPU that the engine allows itself, as set by vLLM's {@code
   *     --gpu-memory-utilization}. The required size has already been divided by it
   * @param fixedMiB the likely size without the part of the KV cache that grows with the context
   * @param bytesPerToken what each token of vLLM's context length adds to {@code fixedMiB}
   */
  public record Estimate(
      long modelMiB, long comfortableMiB, long sharePercent, long fixedMiB, long bytesPerToken) {
    public static final Estimate NONE = new Estimate(0, 0, 0, 0, 0);
  }

  public MinMemory(MemorySize size) {
    this(size, Estimate.NONE);
  }

  public MinMemory(MemorySize size, Estimate estimate) {
    this(size, estimate, null);
  }

  static MinMemory read(String value, Map<String, String> options) {
    ToLongFunction<String> number =
        key -> Math.max(0, Long.parseLong(options.getOrDefault(key, "0")));
    return new MinMemory(
        MemorySize.parse(value),
        new Estimate(
            number.applyAsLong("modelMiB"),
            number.applyAsLong("comfortableMiB"),
            Math.min(100, number.applyAsLong("sharePercent")),
            number.applyAsLong("fixedMiB"),
            number.applyAsLong("bytesPerToken")),
        TensorSplit.read(options.getOrDefault(SPLIT, "")).orElse(null));
  }

  @Override
  public Map<String, String> options() {
    Map<String, String> options = new HashMap<>();
    options.put("modelMiB", String.valueOf(estimate.modelMiB()));
    options.put("comfortableMiB", String.valueOf(estimate.comfortableMiB()));
    options.put("sharePercent", String.valueOf(estimate.sharePercent()));
    options.put("fixedMiB", String.valueOf(estimate.fixedMiB()));
    options.put("bytesPerToken", String.valueOf(estimate.bytesPerToken()));
    options.values().removeIf("0"::equals);
    if (split != null) {
      options.put(SPLIT, split.toString());
    }
    return options;
  }

  @Override
  public NeedKind kind() {
    return NeedKind.MIN_GPU_MEMORY;
  }

  @Override
  public String value() {
    return size.text();
  }

  /** Returns whether the size was computed from a model, as opposed to declared by a person. */
  public boolean isOfModel() {
    return estimate.modelMiB() > 0;
  }

  /**
   * Returns how much of a GPU's memory the pod is sure to use. An engine that limits itself to a
   * share of the GPU leaves the rest free for other pods.
   */
  public long takenMiB() {
    return estimate.sharePercent() == 0 ? size.mib() : size.mib() * estimate.sharePercent() / 100;
  }

  @Override
  public String what() {
    return size + " of GPU memory" + (isOfModel() ? "" : ", which is " + size.mib() + " MiB");
  }

  /**
   * Returns where the need comes from, for a message. The source of a model's need begins with the
   * model's name and goes on with the arithmetic, which only {@code usher explain --all} shows.
   */
  String basis(Source source) {
    if (!isOfModel()) {
      return source.toString();
    }
    if (source.namesOnlyObjects()) {
      return (estimate.bytesPerToken() > 0 ? "weights and KV cache" : "weights")
          + ", by the "
          + source;
    }
    return (estimate.bytesPerToken() > 0 ? "weights and KV cache of " : "model ")
        + source.detail().split(" ", 2)[0]
        + (source.kind() == Source.Kind.CONFIGMAP ? ", from a ConfigMap" : "");
  }

  @Override
  public void check(GpuDemand demand, GpuFacts node, Findings findings) {
    for (String resource : demand.byResource().keySet()) {
      MemoryRange memory = node.memoryOf(resource).orElse(null);
      String unit = GpuResources.isMig(resource) ? " per slice" : " per GPU";
      if (memory != null && memory.mostMiB() < size.mib()) {
        tooSmall(memory, unit, findings);
      } else if (memory == null || memory.leastMiB() < size.mib()) {
        findings.unknown("GPUs of unknown memory");
      } else if (memory.mostMiB() < estimate.comfortableMiB()) {
        findings.lacksMemory(
            Effect.LOW_DOUBT,
            shown(memory) + unit + ", which leaves little room for activations and longer requests",
            "if it runs out of memory there, use a larger GPU",
            estimate.comfortableMiB() - memory.mostMiB());
      } else if (!GpuResources.isMig(resource)) {
        findings.unlessAllGpusKnown(node);
      }
    }
  }

  private void tooSmall(MemoryRange memory, String unit, Findings findings) {
    Optional<MemorySize> meant =
        isOfModel() ? Optional.empty() : size.decimalThatFits(memory.leastMiB());
    findings.lacksMemory(
        findings.effectOfUnmet(),
        shown(memory) + unit + meant.map(it -> ", enough for " + it).orElse(""),
        meant
            .map(
                it ->
                    "write " + it + " in place of " + size + ", which is more than such a card has")
            .orElseGet(() -> fix(memory)),
        size.mib() - memory.mostMiB());
  }

  @Override
  public boolean covers(Condition other) {
    return other instanceof MinMemory less
        && size.mib() >= less.size.mib()
        && Math.max(size.mib(), estimate.comfortableMiB()) >= less.estimate.comfortableMiB();
  }

  /** Words a GPU's memory in the unit in which {@link #what} gives the need. */
  private String shown(MemoryRange memory) {
    if (!isOfModel()) {
      return memory.toString();
    }
    return (memory.leastMiB() == memory.mostMiB() ? "" : "at most ")
        + MemorySize.ofGib(memory.mostMiB() / 1024.0);
  }

  /**
   * Returns the advice that holds for any node with such GPUs. A number of GPUs can be advised only
   * for a known node, which the filter's {@code Advisor} does.
   */
  private String fix(MemoryRange memory) {
    if (!isOfModel()) {
      return "use a larger GPU, or lower gpu-usher.io/min-gpu-memory to "
          + memory.leastMiB()
          + "Mi";
    }
    OptionalLong tokens = MemoryPlan.contextFor(estimate, memory.leastMiB());
    return tokens.isPresent()
        ? "set --max-model-len=" + tokens.getAsLong() + ", or use a larger GPU"
        : "use a larger GPU, spread the model over more GPUs, or quantize its weights";
  }
}
