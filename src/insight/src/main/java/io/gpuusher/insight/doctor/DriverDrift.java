package io.gpuusher.insight.doctor;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The doctor's check for GPU models whose nodes run different driver versions. */
final class DriverDrift {
  private DriverDrift() {}

  static void check(List<Node> nodes, FindingCollector findings) {
    Map<String, NavigableMap<Version, List<String>>> models = new TreeMap<>();
    for (Node node : nodes) {
      String model = node.facts().model();
      Version driver = node.facts().driver();
      if (model != null && driver != null) {
        models
            .computeIfAbsent(card(model), key -> new TreeMap<>())
            .computeIfAbsent(driver, key -> new ArrayList<>())
            .add(node.name());
      }
    }
    models.forEach((model, drivers) -> check(model, drivers, findings));
  }

  private static void check(
      String model, NavigableMap<Version, List<String>> drivers, FindingCollector findings) {
    Version newest = drivers.lastKey();
    // If only a node's driver branch is known, the node may have the newest version of that branch,
    // so it does not count as behind.
    List<String> behind =
        drivers.entrySet().stream()
            .filter(entry -> entry.getKey().compareDriverTo(newest).orElse(0) < 0)
            .flatMap(entry -> entry.getValue().stream())
            .toList();
    if (behind.isEmpty()) {
      return;
    }
    boolean oneBranch = drivers.firstKey().major() == newest.major();
    List<String> counts = new ArrayList<>();
    drivers
        .descendingMap()
        .forEach(
            (driver, names) -> counts.add(driver + " on " + Phrases.count(names.size(), "node")));
    findings.add(
        Finding.of(
            Code.DRIVER_DRIFT,
            oneBranch ? Severity.NOTE : Severity.WARNING,
            Text.plain(model, 80)
                + " runs "
                + drivers.size()
                + " drivers: "
                + Phrases.some(counts, 6),
            "bring these nodes to "
                + newest
                + "; usher doctor --what-if-driver "
                + newest
                + " shows which pods that would affect",
            behind));
  }

  /** Removes the MIG profile, which the product label includes under MIG's single strategy. */
  private static String card(String model) {
    int slice = model.indexOf("-MIG-");
    return slice < 0 ? model : model.substring(0, slice);
  }
}
