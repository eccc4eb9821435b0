package io.gpuusher.core.failure;

import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the amounts of memory in the out-of-memory errors of PyTorch and vLLM. The errors must be
 * given in lower case.
 */
final class MemoryFigures {
  private static final Pattern ASKED = amount("tried to allocate %s");

  /** PyTorch 2.1 misspells "capacity". */
  private static final Pattern TOTAL = amount("total capaci?ty of %s|%s total capacity");

  private static final Pattern FREE = amount("of which %s is free|; %s free");
  private static final Pattern OF_PROCESS = amount("this process has %s memory in use");
  private static final Pattern ALLOCATED =
      amount("%s (?:is allocated by pytorch|already allocated)");
  private static final Pattern RESERVED_BESIDE = amount("%s is reserved by pytorch but");
  private static final Pattern RESERVED_IN_ALL = amount("%s reserved in total");
  private static final Pattern KV_NEEDED = amount("%s kv cache is needed");
  private static final Pattern KV_AVAILABLE = amount("available kv cache memory \\(%s");

  /**
   * An allowance for the CUDA context and NCCL's buffers, which PyTorch does not count as its own
   * memory.
   */
  private static final long UNCOUNTED_MIB = 3 * 1024;

  private MemoryFigures() {}

  private static Pattern amount(String wording) {
    return Pattern.compile(
        wording.replace("%s", "\\b(\\d{1,6}(?:\\.\\d{1,3})? (?:[kmg]ib|bytes))"));
  }

  /** Returns how much more memory the failed allocation needed, or 0 if the error does not say. */
  static long shortfallMiB(String error) {
    return Math.max(difference(ASKED, FREE, error), difference(KV_NEEDED, KV_AVAILABLE, error));
  }

  /**
   * Returns whether the allocation would have succeeded if other processes had not held much of the
   * GPU's memory. The size of the GPU is then not to blame.
   */
  static boolean showOtherProcess(String error) {
    OptionalLong total = mib(TOTAL, error);
    OptionalLong free = mib(FREE, error);
    OptionalLong allocated = mib(ALLOCATED, error);
    if (total.isEmpty() || free.isEmpty() || allocated.isEmpty()) {
      return false;
    }
    long counted =
        Math.max(
            allocated.getAsLong() + mib(RESERVED_BESIDE, error).orElse(0),
            mib(RESERVED_IN_ALL, error).orElse(0));
    long own = mib(OF_PROCESS, error).orElse(counted + UNCOUNTED_MIB);
    long others = total.getAsLong() - free.getAsLong() - own;
    return others > total.getAsLong() / 10 && others >= shortfallMiB(error);
  }

  private static long difference(Pattern needed, Pattern available, String error) {
    OptionalLong there = mib(available, error);
    return there.isEmpty() ? 0 : Math.max(0, mib(needed, error).orElse(0) - there.getAsLong());
  }

  private static OptionalLong mib(Pattern pattern, String error) {
    Matcher match = pattern.matcher(error);
    if (!match.find()) {
      return OptionalLong.empty();
    }
    String[] amount = match.group(match.group(1) != null ? 1 : 2).split(" ", 2);
    double number = Double.parseDouble(amount[0]);
    return OptionalLong.of(
        (long)
            switch (amount[1]) {
              case "gib" -> number * 1024;
              case "mib" -> number;
              default -> 0;
            });
  }
}
