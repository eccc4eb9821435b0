package io.gpuusher.core.failure;

import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the amounts in the lower-case out-of-memory errors of PyTorch and vLLM. */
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

  /** The CUDA context and NCCL's buffers, which PyTorch does not count as its own. */
  private static final long UNCOUNTED_MIB = 3 * 1024;

  private MemoryFigures() {}

  private static Pattern amount(String wording) {
    return Pattern.compile(
        wording.replace("%s", "\\b(\\d{1,6}(?:\\.\\d{1,3})? (?:[kmg]ib|bytes))"));
  }

  /** How much more memory would have let the program take the step that failed; 0 if unknown. */
  static long shortfallMiB(String error) {
    return Math.max(difference(ASKED, FREE, error), difference(KV_NEEDED, KV_AVAILABLE, error));
  }

  /** Whether the program would have fitted, had other processes not held much of the card. */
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
