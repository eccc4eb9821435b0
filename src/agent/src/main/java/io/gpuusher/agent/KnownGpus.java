package io.gpuusher.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * The GPUs that this node is known to have. The agent must remember them, because nvidia-smi simply
 * omits a GPU that has fallen off the bus.
 *
 * @param seen whether nvidia-smi has listed GPUs for this process, and not only for an earlier
 *     agent
 */
record KnownGpus(List<Gpu> gpus, boolean seen) {
  /**
   * Starts from an earlier agent's report, so that restarting the agent does not hide a lost GPU.
   */
  static KnownGpus inherited(List<Gpu> gpus) {
    return new KnownGpus(gpus, false);
  }

  KnownGpus after(ProcessOutput query) {
    if (query.end() == ProcessOutput.End.NOT_STARTED && !seen) {
      // A container that lacks nvidia-smi knows nothing about the GPUs. It withdraws an earlier
      // healthy report, and keeps a report of a fault.
      return gpus.stream().allMatch(Gpu::healthy) ? inherited(List.of()) : this;
    }
    // The exit code is ignored: with a damaged infoROM, nvidia-smi exits with 14 and still prints
    // every row.
    GpuTable table = GpuTable.parse(query.text());
    if (table.gpus().isEmpty() && (table.unreachable() == 0 || !gpus.isEmpty())) {
      return new KnownGpus(gpus.stream().map(gpu -> gpu.lost(query.failure())).toList(), seen);
    }
    return new KnownGpus(withMissing(table), seen || !table.gpus().isEmpty());
  }

  private List<Gpu> withMissing(GpuTable table) {
    Set<String> listed = table.gpus().stream().map(Gpu::uuid).collect(Collectors.toSet());
    // A healthy GPU that only an earlier agent saw does not count as lost, because that agent's
    // container may have been given more GPUs than this one.
    List<Gpu> expected =
        gpus.stream()
            .filter(
                gpu ->
                    seen
                        || table.unreachable() > 0
                        || !gpu.healthy()
                        || listed.contains(gpu.uuid()))
            .toList();
    var missing = new ArrayList<Gpu>();
    expected.stream()
        .filter(gpu -> !gpu.uuid().isEmpty() && !listed.contains(gpu.uuid()))
        .forEach(missing::add);
    while (missing.size() < Math.max(table.unreachable(), expected.size() - listed.size())) {
      missing.add(new Gpu(0, "", Gpu.Facts.UNKNOWN, "", false));
    }
    var byIndex = new TreeMap<Integer, Gpu>();
    table.gpus().forEach(gpu -> byIndex.put(gpu.index(), gpu));
    for (Gpu gpu : missing) {
      int index = gpu.index();
      while (byIndex.containsKey(index)) {
        index++;
      }
      byIndex.put(index, gpu.at(index).lost(GpuTable.OFF_THE_BUS));
    }
    return List.copyOf(byIndex.values());
  }

  boolean isComplete() {
    return !gpus.isEmpty() && gpus.stream().noneMatch(Gpu::lost);
  }
}
