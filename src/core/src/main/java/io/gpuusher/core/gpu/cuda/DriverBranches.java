package io.gpuusher.core.gpu.cuda;

import io.gpuusher.core.text.DataFile;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The newest CUDA version that each NVIDIA driver branch supports, from {@code
 * driver-branches.txt}.
 */
public final class DriverBranches {
  private static final NavigableMap<Integer, Version> CUDA = new TreeMap<>();

  private static final NavigableMap<Version, Integer> FIRST_BRANCH = new TreeMap<>();
  private static final NavigableSet<Version> TOOLKITS = new TreeSet<>();

  static {
    for (List<String> row : DataFile.rows(DriverBranches.class, "driver-branches.txt")) {
      Version cuda = Version.cuda(row.get(1)).orElseThrow();
      CUDA.put(Integer.valueOf(row.get(0)), cuda);
      FIRST_BRANCH.putIfAbsent(cuda, Integer.valueOf(row.get(0)));
      if (row.get(2).isEmpty()) {
        TOOLKITS.add(cuda);
      }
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

  /**
   * Returns the newest released CUDA toolkit that a driver of this CUDA version runs. The two
   * differ where NVIDIA skipped a release: driver 565 reports 12.7, and no image of CUDA 12.7
   * exists.
   */
  public static Optional<Version> newestToolkitFor(Version cuda) {
    return Optional.ofNullable(TOOLKITS.floor(cuda));
  }

  public static Optional<Integer> firstSupporting(Version cuda) {
    return Optional.ofNullable(FIRST_BRANCH.ceilingEntry(cuda)).map(Map.Entry::getValue);
  }
}
