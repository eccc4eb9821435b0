package io.gpuusher.core.command;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.core.text.Words;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What a flag or variable of an engine or a training launcher means. The spellings are data. */
public enum Flag {
  MODEL,
  REVISION,
  DTYPE,
  QUANTIZATION,
  TENSOR,
  PIPELINE,
  DATA,
  MEMORY_SHARE,
  OFFLOAD,
  BACKEND,
  /** It names settings that we cannot see, or moves weights in a way that we cannot count. */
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
  private static final Set<String> VARIABLE_NAMES = new HashSet<>();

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
        VARIABLE_NAMES.add(variable.substring(variable.indexOf(':') + 1));
      }
    }
  }

  static Optional<Flag> of(String typed, boolean abbreviated) {
    String flag = typed.replace('_', '-');
    Set<Flag> begun = abbreviated ? BEGINNINGS.getOrDefault(flag, Set.of()) : Set.of();
    return Optional.ofNullable(
        SPELLINGS.getOrDefault(flag, begun.size() == 1 ? begun.iterator().next() : null));
  }

  static boolean isVariable(String name) {
    return VARIABLE_NAMES.contains(name);
  }

  static Optional<Flag> ofVariable(String engine, String name) {
    return Optional.ofNullable(
        VARIABLES.getOrDefault(engine + ":" + name, VARIABLES.get("any:" + name)));
  }
}
