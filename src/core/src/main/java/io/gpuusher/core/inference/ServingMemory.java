package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.PreferredMemory;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.needs.TensorSplit;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.workload.command.Engine;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.model.KvCache;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Works out the GPU memory that a server needs for its model. It gives three figures for each GPU:
 *
 * <ul>
 *   <li>a proven bound, below which the server cannot start, and which refuses a node;
 *   <li>a likely size, below which it probably fails, and which is a high doubt;
 *   <li>a comfortable size, below which the fit is tight, and which is a low doubt.
 * </ul>
 */
final class ServingMemory {
  /**
   * The memory for activations and CUDA graphs. In public reports, vLLM never started with less
   * than 2 GiB left beside the weights and the cache. A small model is allowed less, according to
   * the next two constants.
   */
  private static final double WORKING_GIB = 2;

  private static final double LEAST_WORKING_GIB = 0.5;
  private static final double WORKING_SHARE = 0.1;

  /**
   * In other reports, vLLM failed although up to this share of the weights' size was free in
   * addition.
   */
  private static final double COMFORTABLE_SHARE = 0.15;

  /**
   * The share of a mixture of experts that is attention and embeddings, which every data-parallel
   * rank copies.
   */
  private static final double DENSE_SHARE = 0.05;

  private final ContainerInfo container;
  private final Engine engine;
  private final LoadedModel model;
  private final Parallelism parallelism;
  private final CacheEstimate cache;
  private final double offloadGib;

  /**
   * Reads the flags that affect memory.
   *
   * @throws IllegalArgumentException if such a flag is no number or cannot be known
   */
  ServingMemory(ContainerInfo container, Engine engine, LoadedModel model) {
    this.container = container;
    this.engine = engine;
    this.model = model;
    this.parallelism = Parallelism.of(container, engine);
    this.cache = CacheEstimate.of(container, model.size(), parallelism);
    this.offloadGib = container.number(Flag.OFFLOAD, 0, 0, MemorySize.MOST_GIB);
  }

  /**
   * Returns the memory needs. If {@code certain} is false, the server may load something other than
   * the command line shows, and no proven bound is given.
   */
  List<Need> needs(boolean certain) {
    double share = share(engine.smallestShare());
    double weights = Math.max(0, weightsPerGpu() - offloadGib);
    double working = Math.min(WORKING_GIB, LEAST_WORKING_GIB + WORKING_SHARE * weights);
    double likely = (weights + cache.likelyGib() + working) / share;
    double comfortable =
        (weights + cache.wantedGib() + working + COMFORTABLE_SHARE * weights) / share;
    Source source =
        source(
            model.size().weights().likelyGib(),
            parallelism.gpusPerCopy(),
            cache.likelyGib(),
            share,
            "");
    if (engine.kind() == Engine.Kind.SPILLS) {
      return List.of(
          new Need(
              new PreferredMemory(MemorySize.ofGib(likely), PreferredMemory.Basis.ESTIMATE),
              source,
              Certainty.LIKELY));
    }
    List<Need> needs = new ArrayList<>();
    if (certain) {
      bound(likely, share).ifPresent(needs::add);
    }
    needs.add(
        new Need(
            new MinMemory(
                MemorySize.ofGib(likely),
                estimate(likely, share, comfortable, share),
                split(weights, share)),
            source,
            Certainty.LIKELY));
    return needs;
  }

  private Optional<Need> bound(double likelyGib, double likelyShare) {
    double share = share(engine.largestShare());
    double least = model.size().weights().leastGib();
    double gib =
        (Math.max(0, least / parallelism.mostGpus() - offloadGib) + cache.provenGib()) / share;
    if (gib < 1) {
      return Optional.empty();
    }
    return Optional.of(
        new Need(
            new MinMemory(MemorySize.ofGib(gib), estimate(likelyGib, likelyShare, 0, share)),
            source(least, parallelism.mostGpus(), cache.provenGib(), share, "at least "),
            Certainty.PROVEN));
  }

  /**
   * Returns the figures from which a message can advise another tensor parallel size. The result is
   * null if anything else also divides the model, or if the model spans several pods.
   */
  private @Nullable TensorSplit split(double weightsGib, double share) {
    boolean onlyByTensor =
        parallelism.pipeline() * parallelism.data() * parallelism.context() == 1
            && offloadGib == 0
            && container.flag(Flag.HIDDEN).isEmpty();
    if (!onlyByTensor
        || engine.tensorFlag().isEmpty()
        || parallelism.tensor() > container.mostGpus()) {
      return null;
    }
    KvCache layers = model.size().cache();
    return new TensorSplit(
        engine,
        (long) parallelism.tensor(),
        layers == null
            ? 1
            : layers.layers().stream().mapToLong(KvCache.Layers::kvHeads).min().orElse(1),
        mib(weightsGib / share),
        mib(WORKING_GIB / share),
        mib(cache.likelyGib() / share),
        cache.tokens());
  }

  private double weightsPerGpu() {
    double perCopy = model.size().weights().likelyGib() / parallelism.gpusPerCopy();
    boolean spreadsExperts =
        model.size().hasExperts() || container.flag(Flag.EXPERT_PARALLEL).isPresent();
    return spreadsExperts
        ? perCopy * (DENSE_SHARE + (1 - DENSE_SHARE) / parallelism.data())
        : perCopy;
  }

  /**
   * Returns the share of the GPU that the engine may use. The engine uses that share only to size
   * its KV cache, so it limits nothing if the cache's size is set directly.
   */
  private double share(double byDefault) {
    return container.flag(Flag.OWN_CACHE).isPresent()
        ? 1
        : container.number(Flag.MEMORY_SHARE, byDefault, 0.01, 1);
  }

  /**
   * The advice in a message is based on the likely figures, even when the proven bound refuses the
   * node.
   */
  private MinMemory.Estimate estimate(
      double likelyGib, double likelyShare, double comfortableGib, double share) {
    double gibPerToken = cache.gibPerToken() / likelyShare;
    return new MinMemory.Estimate(
        mib(likelyGib * parallelism.gpusPerCopy()),
        mib(comfortableGib),
        share == 1 ? 0 : Math.round(100 * share),
        gibPerToken == 0 ? 0 : mib(likelyGib - gibPerToken * cache.tokens()),
        (long) Math.ceil(gibPerToken * (1 << 30)));
  }

  private Source source(
      double weightsGib, double gpus, double cacheGib, double share, String qualifier) {
    return container.argument(
        model.shortName()
            + " "
            + model.size().weights().basis()
            + ": "
            + qualifier
            + MemorySize.describeGib(weightsGib)
            + " of weights"
            + (gpus > 1 ? " over " + Phrases.count((long) gpus, "GPU") : "")
            + (offloadGib > 0 ? ", less " + MemorySize.describeGib(offloadGib) + " offloaded" : "")
            + (cacheGib >= 0.05
                ? ", "
                    + MemorySize.describeGib(cacheGib)
                    + " of KV cache for "
                    + cache.tokens()
                    + " tokens"
                : "")
            + (share < 1 ? ", in " + share + " of a GPU" : ""));
  }

  private static long mib(double gib) {
    return (long) Math.ceil(gib * 1024);
  }
}
