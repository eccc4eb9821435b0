package io.gpuusher.core.needs;

import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.text.Words;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * The kinds of need, each with the parser of its value. A kind's name in lower case with hyphens is
 * the key of its annotation and its name in the needs record, so a constant must not be renamed.
 */
public enum NeedKind {
  FEATURES((value, options) -> MinCapability.readFeatures(value)),
  MIN_COMPUTE_CAPABILITY((value, options) -> MinCapability.read(value)),
  CUDA_ARCHS(Kernels::read),
  MIN_CUDA(MinCuda::read),
  MIN_DRIVER((value, options) -> MinDriver.read(value)),
  MIN_GPU_MEMORY(MinMemory::read),
  PREFERRED_GPU_MEMORY(PreferredMemory::read),
  INTERCONNECT((value, options) -> new MinInterconnect(Words.parse(Interconnect.class, value))),
  NVIDIA_REQUIRE(Requires::read),
  SEPARATE_GPUS((value, options) -> new SeparateGpus()),
  CPU_ARCHITECTURE((value, options) -> CpuArchitectures.read(value));

  private static final int MAX_VALUE = 1024;

  @SuppressWarnings("ImmutableEnumChecker") // The parsers hold no state.
  private final BiFunction<String, Map<String, String>, Condition> reader;

  NeedKind(BiFunction<String, Map<String, String>, Condition> reader) {
    this.reader = reader;
  }

  /**
   * Returns whether an annotation or an image rule may state this kind. The others are only
   * inferred.
   */
  boolean isDeclarable() {
    return this != NVIDIA_REQUIRE
        && this != SEPARATE_GPUS
        && this != PREFERRED_GPU_MEMORY
        && this != CPU_ARCHITECTURE;
  }

  /**
   * Parses a value into a declared or proven need.
   *
   * @throws IllegalArgumentException if the value is invalid; the message names the accepted forms
   */
  public Need read(String value, Source source) {
    return Need.of(read(value, Map.of()), source);
  }

  public Condition read(String value, Map<String, String> options) {
    if (this != NVIDIA_REQUIRE && value.length() > MAX_VALUE) {
      throw new IllegalArgumentException("longer than " + MAX_VALUE + " characters");
    }
    return reader.apply(value, options);
  }
}
