package io.gpuusher.core.inference;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.model.KvCache;
import io.gpuusher.core.workload.model.ModelSize;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The KV cache that one request of the full context length takes on each GPU. vLLM starts only if
 * that much fits beside the weights, whereas SGLang starts anyway and limits the length of
 * requests.
 *
 * @param provenGib the cache that vLLM is sure to require
 * @param likelyGib the cache that vLLM probably requires
 * @param wantedGib the cache that a request of the full length may take, whether or not the engine
 *     requires it
 * @param tokens the context length behind the likely figure, or 0 if there is no such figure
 * @param gibPerToken what each further token adds to the likely figure
 */
record CacheEstimate(
    double provenGib, double likelyGib, double wantedGib, long tokens, double gibPerToken) {
  static final CacheEstimate NONE = new CacheEstimate(0, 0, 0, 0, 0);

  private static final double GIB = 1 << 30;

  /** The layers of a typical 8B model, which stand in for those of an unknown architecture. */
  private static final KvCache TYPICAL =
      new KvCache(List.of(KvCache.Layers.grouped(32, 8, 128, 0)), 32_768, false);

  /** vLLM reads {@code 32k} as 32,000 and {@code 32K} as 32,768. */
  private static final Pattern LENGTH = Pattern.compile("(\\d{1,9}(?:\\.\\d{1,3})?)([kKmM]?)");

  static CacheEstimate of(ContainerInfo container, ModelSize model, Parallelism parallelism) {
    boolean demanded = container.runs("vllm", "kserve");
    if (!(demanded || container.runs("sglang")) || container.flag(Flag.OWN_CACHE).isPresent()) {
      return NONE;
    }
    KvCache cache = requireNonNullElse(model.cache(), TYPICAL);
    Optional<String> given = container.flag(Flag.CONTEXT_LENGTH);
    Optional<Long> stated = given.flatMap(CacheEstimate::lengthOf);
    long tokens = stated.orElse(cache.defaultLength());
    double length = tokens / parallelism.context();
    double gibPerElement = bytesPerElement(container, cache) / GIB / parallelism.pipeline();
    boolean uniform =
        container.flag(Flag.UNIFORM_CACHE).isPresent()
            || container.hasTrait("vllm", "uniform-cache");
    KvCache laidOut = uniform ? cache.uniform() : cache;
    double gib = laidOut.elements(length, parallelism.tensor()) * gibPerElement;
    if (model.cache() == null) {
      // A model that is smaller than the typical one also has a smaller cache.
      return new CacheEstimate(0, 0, Math.min(gib, model.weights().likelyGib()), 0, 0);
    }
    // The length may be unknown: with "auto" vLLM takes the longest context that fits, and settings
    // that we cannot see may state any length.
    boolean lengthKnown =
        stated.isPresent() || (given.isEmpty() && container.flag(Flag.HIDDEN).isEmpty());
    if (!demanded || !lengthKnown) {
      return new CacheEstimate(0, 0, gib, 0, 0);
    }
    double proven =
        model.cacheProven() ? cache.elements(length, parallelism.mostTensor()) * gibPerElement : 0;
    double growth = gib - laidOut.elements(length / 2, parallelism.tensor()) * gibPerElement;
    return new CacheEstimate(proven, gib, gib, tokens, growth / (tokens / 2.0));
  }

  private static Optional<Long> lengthOf(String text) {
    Matcher match = LENGTH.matcher(text);
    if (!match.matches()) {
      return Optional.empty();
    }
    double unit =
        switch (match.group(2)) {
          case "k" -> 1e3;
          case "K" -> 1 << 10;
          case "m" -> 1e6;
          case "M" -> 1 << 20;
          default -> 1;
        };
    return Optional.of((long) (Double.parseDouble(match.group(1)) * unit)).filter(it -> it > 0);
  }

  /**
   * Returns the size of one cache element. An unknown format is assumed to be as narrow as vLLM's
   * narrowest, of 3 bits, so that the need is never overstated.
   */
  private static double bytesPerElement(ContainerInfo container, KvCache cache) {
    String format = Text.fold(container.flag(Flag.CACHE_DTYPE).orElse("auto"));
    if (format.equals("auto")) {
      return cache.fp8ByDefault() ? 1 : 2;
    }
    if (format.endsWith("16")) {
      return 2;
    }
    return format.startsWith("fp8") || format.startsWith("int8") ? 1 : 3 / 8.0;
  }
}
