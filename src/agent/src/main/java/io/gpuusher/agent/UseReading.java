package io.gpuusher.agent;

import java.util.List;
import java.util.regex.Pattern;

/**
 * What one poll of nvidia-smi showed of a GPU's use. {@link UseMeter} turns a series of these into
 * the figures that the agent reports.
 *
 * @param working whether any engine of the GPU was busy, including its video encoder and decoder
 */
record UseReading(long usedMiB, boolean working) {
  private static final Pattern CARD_HEADING = Pattern.compile("(?m)^GPU \\p{XDigit}+:\\S+\\s*$");
  private static final Pattern ABOVE_ZERO = Pattern.compile(": *0*[1-9]\\d* ?%");

  /**
   * Returns, for each GPU in the order of its index, whether the output of {@code nvidia-smi -q -d
   * UTILIZATION} shows any work.
   *
   * <p>The figures of {@code --query-gpu} cover only the last fraction of a second, and so miss a
   * server that answers a request now and then. This output also has the maximum of the driver's
   * own samples, which reach back 14 seconds on an H100, and so cover the time between two polls.
   */
  static List<Boolean> workInSamples(String output) {
    return CARD_HEADING
        .splitAsStream(output)
        .skip(1)
        .map(section -> ABOVE_ZERO.matcher(section).find())
        .toList();
  }
}
