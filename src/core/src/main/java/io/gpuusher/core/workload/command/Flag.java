package io.gpuusher.core.workload.command;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The meanings of the flags and variables of engines and training launchers. Their spellings are in
 * {@code flags.txt}.
 */
public enum Flag {
  MODEL,
  /** The model that a training script starts from. */
  TRAINED_MODEL,
  /** The URI from which KServe fetches the model, before it mounts the model at a fixed path. */
  MODEL_SOURCE,
  /** The name under which clients ask for the model, which often shows the model's size. */
  SERVED_NAME,
  /** A variable by which people often pass a model to a program of their own. */
  MODEL_VARIABLE,
  REVISION,
  DTYPE,
  QUANTIZATION,
  TENSOR,
  PIPELINE,
  DATA,
  CONTEXT_PARALLEL,
  EXPERT_PARALLEL,
  MEMORY_SHARE,
  OFFLOAD,
  CONTEXT_LENGTH,
  CACHE_DTYPE,
  /**
   * The size of the KV cache does not follow from the engine's share of the GPU, or there is no
   * cache.
   */
  OWN_CACHE,
  /** Layers with a sliding window keep as many tokens as the other layers do. */
  UNIFORM_CACHE,
  /**
   * An override changes the number of the model's layers, so the model's name no longer shows its
   * size.
   */
  RESIZED,
  BACKEND,
  CONFIG_FILE,
  NODES,
  /** Something suggests that the engine spans several pods. */
  MULTI_NODE,
  METHOD,
  LORA,
  FOUR_BIT,
  /** A training run spreads its weights and optimizer states over its GPUs. */
  SHARDED,
  OPTIMIZER,
  /**
   * The command uses settings that Usher cannot see, or moves weights in a way that Usher cannot
   * count. The value names the cause.
   */
  HIDDEN,
  PROCESSES,
  PRECISION,
  BF16,
  TF32,
  FP8;

  private static final int SHORTEST_BEGINNING = 7;
  private static final Map<String, Flag> SPELLINGS = new HashMap<>();
  private static final Map<String, Set<Flag>> BEGINNINGS = new HashMap<>();
  private static final Map<String, Flag> VARIABLES = new HashMap<>();
  private static final List<String> VARIABLE_NAMES;

  static {
    for (List<String> row : DataFile.rows(Flag.class, "flags.txt")) {
      Flag meaning = Words.parse(Flag.class, row.get(0));
      for (String flag : DataFile.words(row.get(1))) {
        SPELLINGS.put(flag, meaning);
        for (int end = SHORTEST_BEGINNING; end < flag.length(); end++) {
          BEGINNINGS.computeIfAbsent(flag.substring(0, end), it -> new HashSet<>()).add(meaning);
        }
      }
      for (String variable : DataFile.words(row.get(2))) {
        VARIABLES.put(variable, meaning);
      }
    }
    VARIABLE_NAMES =
        VARIABLES.keySet().stream()
            .map(key -> key.substring(key.indexOf(':') + 1))
            .distinct()
            .toList();
  }

  /**
   * Returns the meaning of a flag as it was typed. If {@code abbreviated} is set, an unambiguous
   * prefix also counts, as it does in Python's argparse, and so does vLLM's {@code --flag.key} for
   * one key of a JSON flag.
   */
  static Optional<Flag> of(String typed, boolean abbreviated) {
    String whole = typed.replace('_', '-');
    int dot = whole.indexOf('.');
    String flag =
        abbreviated && dot > 0 && !SPELLINGS.containsKey(whole) ? whole.substring(0, dot) : whole;
    Set<Flag> begun = abbreviated ? BEGINNINGS.getOrDefault(flag, Set.of()) : Set.of();
    return Optional.ofNullable(
        SPELLINGS.getOrDefault(flag, begun.size() == 1 ? begun.iterator().next() : null));
  }

  /** Returns the names of all the environment variables that stand for a flag of some engine. */
  static List<String> variableNames() {
    return VARIABLE_NAMES;
  }

  static Optional<Flag> ofVariable(String engine, String name) {
    return Optional.ofNullable(
        VARIABLES.getOrDefault(engine + ":" + name, VARIABLES.get("any:" + name)));
  }
}
