package io.gpuusher.core.needs;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.workload.command.Engine;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/**
 * How a server's memory need on each GPU changes with its tensor parallel size. Inference computes
 * these figures with the likely need, and {@link MemoryPlan} uses them to advise a number of GPUs.
 * Each size is for one GPU at the present tensor parallel size, and has already been divided by the
 * share of the GPU that the engine allows itself.
 *
 * @param size the present tensor parallel size
 * @param kvHeads the most GPUs over which the KV cache can be divided
 * @param workingMiB the memory for activations, which every GPU needs in full
 * @param tokens the context length for which {@code cacheMiB} holds; 0 if no cache is counted
 */
public record TensorSplit(
    Engine engine,
    long size,
    long kvHeads,
    long weightsMiB,
    long workingMiB,
    long cacheMiB,
    long tokens) {
  private static final Pattern STORED =
      Pattern.compile("[a-z.-]+(?: [1-9]\\d{0,8}){2}(?: \\d{1,9}){4}");

  /**
   * Reads the form of {@link #toString} from a needs record. The figures serve only for advice, so
   * an unreadable value, or an engine of a later release, gives an empty result and no error.
   */
  static Optional<TensorSplit> read(String stored) {
    if (!STORED.matcher(stored).matches()) {
      return Optional.empty();
    }
    List<String> words = DataFile.words(stored);
    long[] figures = words.stream().skip(1).mapToLong(Long::parseLong).toArray();
    return Engine.named(words.get(0))
        .map(
            engine ->
                new TensorSplit(
                    engine,
                    figures[0],
                    figures[1],
                    figures[2],
                    figures[3],
                    figures[4],
                    figures[5]));
  }

  /** Returns the memory that each GPU needs beside the KV cache at another tensor parallel size. */
  double withoutCacheMiB(long otherSize) {
    return (double) weightsMiB * size / otherSize + workingMiB;
  }

  /** Returns the factor by which each GPU's KV cache changes at another tensor parallel size. */
  double cacheFactor(long otherSize) {
    return otherSize < size
        ? (double) size / otherSize
        : (double) Math.min(size, kvHeads) / Math.min(otherSize, kvHeads);
  }

  @Override
  public String toString() {
    return LongStream.of(size, kvHeads, weightsMiB, workingMiB, cacheMiB, tokens)
        .mapToObj(String::valueOf)
        .collect(joining(" ", engine.name() + " ", ""));
  }
}
