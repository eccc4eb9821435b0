package io.gpuusher.core.gpu.cuda;

import io.gpuusher.core.text.DataFile;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * The newest CUDA version that each NVIDIA driver branch supports, from {@code
 * driver-branches.txt}.
 */
public final class DriverBranches {
  private static final NavigableMap<Integer, Version> CUDA = new TreeMap<>();

  static {
    for (List<String> row : DataFile.rows(DriverBranches.class, "driver-branches.txt")) {
      CUDA.put(Integer.valueOf(row.get(0)), Version.cuda(row.get(1)).orElseThrow());
    }
  }

  private DriverBranches() {}

  public static Set<Integer> known() {
    return Collections.unmodifiableSet(CUDA.keySet());
  }

  /**
   * Returns the newest CUDA version of a driver, or nothing if its branch is older or newer than
   * the table.
   */
  public static Optional<Version> cudaOf(Version driver) {
    return driver.major() > CUDA.lastKey() ? Optional.empty() : leastCudaOf(driver);
  }

  /**
   * Returns a CUDA version that the driver is sure to support, even if its branch is newer than the
   * table. A newer driver keeps running older CUDA.
   */
  public static Optional<Version> leastCudaOf(Version driver) {
    return Optional.ofNullable(CUDA.floorEntry(driver.major())).map(Map.Entry::getValue);
  }

  public static Optional<Integer> firstSupporting(Version cuda) {
    return CUDA.entrySet().stream()
        .filter(row -> row.getValue().atLeast(cuda))
        .map(Map.Entry::getKey)
        .findFirst();
  }
}
