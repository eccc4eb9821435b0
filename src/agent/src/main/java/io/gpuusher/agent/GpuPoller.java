package io.gpuusher.agent;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls nvidia-smi for {@link Agent} and {@link LocalReport}. Every poll queries the health and use
 * of the GPUs. The slower {@link GpuDetails} are queried only when they may have changed.
 */
final class GpuPoller {
  private static final Logger LOG = LoggerFactory.getLogger(GpuPoller.class);

  /**
   * The details are also refreshed periodically, because an NVLink can fail and MIG can be
   * reconfigured while the list of GPUs stays the same.
   */
  private static final int POLLS_PER_DETAILS = 6;

  /**
   * How many polls a container that never reached the GPUs makes before it exits. At the default
   * interval this is ten minutes, after which the kubelet restarts a container without back-off.
   */
  static final int POLLS_PER_RESTART = 60;

  /** The kubelet reports the same file as {@code status.nodeInfo.bootID}. */
  private static final Path BOOT_ID = Path.of("/proc/sys/kernel/random/boot_id");

  private final String bootId = readBootId();
  private final NvidiaSmi smi;
  private KnownGpus knownGpus;
  private GpuDetails details = GpuDetails.UNKNOWN;
  private List<String> cardsOfDetails = List.of();
  private int pollsSinceDetails;
  private int pollsWithoutAccess;
  private boolean needsRestart;
  private String failure = "";

  GpuPoller(AgentSettings settings, String earlierReport) {
    this.smi = new NvidiaSmi(settings.nvidiaSmi(), settings.timeout());
    this.knownGpus = KnownGpus.inherited(DevicesJson.read(earlierReport, bootId));
  }

  private static String readBootId() {
    try {
      return Files.readString(BOOT_ID).strip();
    } catch (IOException e) {
      return "";
    }
  }

  Hardware poll() throws InterruptedException {
    ProcessOutput query = query();
    KnownGpus before = knownGpus;
    knownGpus = knownGpus.after(query);
    boolean noAccess = query.mayLackAccess() && !knownGpus.gpus().isEmpty();
    pollsWithoutAccess = noAccess ? pollsWithoutAccess + 1 : 0;
    needsRestart = noAccess && (before.seen() || pollsWithoutAccess >= POLLS_PER_RESTART);
    failure = noAccess || knownGpus.gpus().isEmpty() ? query.failure() : "";
    if (knownGpus.isComplete()) {
      refreshDetails();
    }
    if (!needsRestart) {
      logChanges(before);
    }
    return new Hardware(knownGpus.gpus(), details, bootId, readings(GpuTable.parse(query.text())));
  }

  /**
   * Returns whether the last poll may mean only that this container has lost access to the GPUs, as
   * happens when systemd reloads or the driver is replaced. Only a new container can find out.
   */
  boolean needsRestart() {
    return needsRestart;
  }

  /** Returns why the last poll reached no GPU, or an empty string if it reached one. */
  String failure() {
    return failure;
  }

  /** Runs the query, and repeats it without each field that this driver does not know. */
  private ProcessOutput query() throws InterruptedException {
    List<String> fields = new ArrayList<>(GpuTable.FIELDS);
    while (true) {
      ProcessOutput output = query(fields);
      boolean changed =
          fields.removeIf(field -> GpuTable.OPTIONAL.contains(field) && refuses(output, field));
      if (refuses(output, GpuTable.DRIVER)) {
        changed |= Collections.replaceAll(fields, GpuTable.DRIVER, GpuTable.KERNEL_DRIVER);
      }
      if (!changed) {
        return output;
      }
    }
  }

  /**
   * Returns the use of each GPU. If one seems to rest, the driver's recent samples are consulted
   * too, since they show work that ended before this poll.
   */
  private Map<String, UseReading> readings(GpuTable table) throws InterruptedException {
    Map<String, UseReading> readings = new HashMap<>(table.readings());
    if (!knownGpus.isComplete() || readings.values().stream().allMatch(UseReading::working)) {
      return readings;
    }
    List<Boolean> worked = UseReading.workInSamples(text("-q", "-d", "UTILIZATION"));
    if (worked.size() == table.gpus().size()) {
      for (int at = 0; at < worked.size(); at++) {
        if (worked.get(at)) {
          readings.computeIfPresent(
              table.gpus().get(at).uuid(),
              (uuid, reading) -> new UseReading(reading.usedMiB(), true));
        }
      }
    }
    return readings;
  }

  /** Returns whether nvidia-smi rejected the query because it does not know this field. */
  private static boolean refuses(ProcessOutput output, String field) {
    return output.exitCode() > 0 && output.text().contains('"' + field + '"');
  }

  private ProcessOutput query(List<String> fields) throws InterruptedException {
    return smi.run("--query-gpu=" + String.join(",", fields), "--format=csv");
  }

  private void refreshDetails() throws InterruptedException {
    List<String> cards =
        knownGpus.gpus().stream().map(gpu -> gpu.uuid() + " " + gpu.facts().driver()).toList();
    boolean same = cards.equals(cardsOfDetails);
    if (same && ++pollsSinceDetails < POLLS_PER_DETAILS) {
      return;
    }
    details =
        GpuDetails.parse(text("-q", "-x"), text("-L"), text("topo", "-m"), cards.size())
            .orElse(same ? details : GpuDetails.UNKNOWN);
    cardsOfDetails = cards;
    pollsSinceDetails = 0;
  }

  private String text(String... arguments) throws InterruptedException {
    return smi.run(arguments).textIfSuccessful().orElse("");
  }

  private void logChanges(KnownGpus before) {
    for (Gpu gpu : knownGpus.gpus()) {
      if (!before.gpus().contains(gpu)) {
        (gpu.healthy() ? LOG.atInfo() : LOG.atWarn())
            .addKeyValue("index", gpu.index())
            .addKeyValue("uuid", gpu.uuid())
            .addKeyValue("state", gpu.healthy() ? "healthy" : gpu.problem())
            .log("GPU");
      }
    }
  }
}
