package io.gpuusher.core.needs;

import io.gpuusher.core.text.Phrases;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * A way to make a model fit the GPUs of one node: more or fewer GPUs, another tensor parallel size,
 * a shorter context, or several of these. Messages about memory advise the smallest such change.
 *
 * @param gpus the number of GPUs to request
 * @param tensor the tensor parallel size to set, or 0 to keep the present one
 * @param tokens the {@code --max-model-len} to set, or 0 to keep the present context length
 */
public record MemoryPlan(long gpus, long tensor, long tokens) {
  /** An advised context length is a multiple of this. */
  private static final long CONTEXT_STEP = 1024;

  /** A context shorter than this is of little use, so it is advised only if nothing else fits. */
  private static final long USEFUL_CONTEXT = 4096;

  /**
   * Advised tensor parallel sizes are powers of two up to this, because the size must divide the
   * model's number of attention heads.
   */
  private static final long MOST_TENSOR = 8;

  /**
   * Returns the plans that fit GPUs of {@code memoryMiB}, beginning with the smallest change.
   *
   * @param requested the GPUs that the pod requests now
   * @param offered the GPUs of the node
   * @param maySplit whether the model may be divided differently among the node's GPUs
   */
  public static List<MemoryPlan> all(
      MinMemory need, long memoryMiB, long requested, long offered, boolean maySplit) {
    List<MemoryPlan> plans = new ArrayList<>();
    TensorSplit split = maySplit ? need.split() : null;
    long kept = requested <= offered || split == null ? requested : Math.max(offered, split.size());
    if (kept <= offered && need.size().mib() <= memoryMiB) {
      plans.add(new MemoryPlan(kept, 0, 0));
    } else if (kept <= offered) {
      contextFor(need.estimate(), memoryMiB)
          .ifPresent(it -> plans.add(new MemoryPlan(kept, 0, it)));
    }
    for (long tensor = 1; split != null && tensor <= Math.min(offered, MOST_TENSOR); tensor *= 2) {
      if (tensor != split.size()) {
        long gpus = requested > offered ? tensor : Math.max(requested, tensor);
        resplit(split, need.estimate(), memoryMiB, gpus, tensor).ifPresent(plans::add);
      }
    }
    plans.sort(
        Comparator.comparing(MemoryPlan::isCramped)
            .thenComparingLong(it -> Math.abs(it.gpus - requested))
            .thenComparingLong(it -> it.tokens == 0 ? Long.MIN_VALUE : -it.tokens));
    return plans;
  }

  /** Returns the longest context that fits a GPU with the model divided as it is now. */
  static OptionalLong contextFor(MinMemory.Estimate estimate, long memoryMiB) {
    return context((double) memoryMiB - estimate.fixedMiB(), (double) estimate.bytesPerToken());
  }

  /** Returns whether the plan leaves a context that is too short for most uses. */
  public boolean isCramped() {
    return tokens > 0 && tokens < USEFUL_CONTEXT;
  }

  /** Returns words such as {@code request 2 GPUs and set --tensor-parallel-size=2}. */
  public String describe(MinMemory need, long requested) {
    List<String> settings = new ArrayList<>();
    TensorSplit split = need.split();
    if (tensor > 0 && split != null) {
      settings.add(split.engine().tensorFlag() + "=" + tensor);
    }
    if (tokens > 0) {
      settings.add("--max-model-len=" + tokens);
    }
    List<String> changes = new ArrayList<>();
    if (gpus != requested) {
      changes.add("request " + Phrases.count(gpus, "GPU"));
    }
    if (!settings.isEmpty()) {
      changes.add("set " + String.join(" ", settings));
    }
    return String.join(" and ", changes);
  }

  private static Optional<MemoryPlan> resplit(
      TensorSplit split, MinMemory.Estimate estimate, long memoryMiB, long gpus, long tensor) {
    double spareMiB = memoryMiB - split.withoutCacheMiB(tensor);
    double factor = split.cacheFactor(tensor);
    if (split.cacheMiB() * factor <= spareMiB) {
      return Optional.of(new MemoryPlan(gpus, tensor, 0));
    }
    // Layers with a sliding window keep their cache however short the context is.
    double growingMiB = (double) estimate.bytesPerToken() * split.tokens() / (1 << 20);
    double windowMiB = Math.max(0, split.cacheMiB() - growingMiB);
    return context(spareMiB - windowMiB * factor, estimate.bytesPerToken() * factor).stream()
        .mapToObj(tokens -> new MemoryPlan(gpus, tensor, tokens))
        .findFirst();
  }

  private static OptionalLong context(double spareMiB, double bytesPerToken) {
    long steps =
        bytesPerToken == 0 ? 0 : (long) (spareMiB * (1 << 20) / bytesPerToken / CONTEXT_STEP);
    return steps < 1 ? OptionalLong.empty() : OptionalLong.of(steps * CONTEXT_STEP);
  }
}
