package io.gpuusher.core.workload.model;

import io.gpuusher.core.text.DataFile;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The layers of a model that fill its KV cache, and so the memory that one request takes. Mamba and
 * linear-attention layers are left out, since their state does not grow with the context.
 *
 * @param defaultLength the context length that vLLM takes when it is given none
 * @param fp8ByDefault whether the checkpoint may ask for an FP8 cache by itself
 */
public record KvCache(List<Layers> layers, long defaultLength, boolean fp8ByDefault) {
  /**
   * Attention layers of one kind.
   *
   * @param kvHeads 1 for latent attention, whose cache tensor parallelism cannot divide
   * @param elementsPerHead the elements that a head keeps for one token, keys and values together
   * @param window the tokens that a sliding window keeps, or 0 where every token is kept
   */
  public record Layers(long count, long kvHeads, long elementsPerHead, long window) {
    public static Layers grouped(long count, long kvHeads, long headSize, long window) {
      return new Layers(count, kvHeads, 2 * headSize, window);
    }

    public static Layers latent(long count, long elements) {
      return new Layers(count, 1, elements, 0);
    }

    /** Each GPU keeps at least one whole KV head, so using more GPUs than heads saves nothing. */
    double elementsPerToken(double tensorSize) {
      return count * Math.max(1, kvHeads / tensorSize) * elementsPerHead;
    }
  }

  /** Reads a cell of {@code models.txt}. */
  static KvCache parse(String cell, long defaultLength) {
    List<Layers> layers = new ArrayList<>();
    for (String kind : DataFile.words(cell.equals("none") ? "" : cell)) {
      String[] shapeAndWindow = kind.split("/", -1);
      long[] shape =
          Stream.of(shapeAndWindow[0].split("x", -1)).mapToLong(Long::parseLong).toArray();
      long window = shapeAndWindow.length > 1 ? Long.parseLong(shapeAndWindow[1]) : 0;
      layers.add(
          shape.length == 2
              ? Layers.latent(shape[0], shape[1])
              : Layers.grouped(shape[0], shape[1], shape[2], window));
    }
    return new KvCache(List.copyOf(layers), defaultLength, false);
  }

  /**
   * Returns the number of cache elements that each GPU of a tensor-parallel group keeps for one
   * request.
   */
  public double elements(double length, double tensorSize) {
    double elements = 0;
    for (Layers kind : layers) {
      double tokens = kind.window() == 0 ? length : Math.min(length, (double) kind.window());
      elements += tokens * kind.elementsPerToken(tensorSize);
    }
    return elements;
  }

  /**
   * Returns the cache as laid out by an engine that gives every layer the same room, as vLLM did
   * before 0.9.1. Sliding windows then save memory only if all layers have one.
   */
  public KvCache uniform() {
    if (layers.stream().allMatch(it -> it.window() > 0)) {
      return this;
    }
    return new KvCache(
        layers.stream()
            .map(it -> new Layers(it.count(), it.kvHeads(), it.elementsPerHead(), 0))
            .toList(),
        defaultLength,
        fp8ByDefault);
  }
}
