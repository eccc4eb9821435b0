package io.gpuusher.console;

import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Encodes crashing pods for the console's pod, node and fleet views. */
final class CrashJson {
  private static final int MAX_CAUSES = 4;
  private static final int MAX_NAMES = 3;

  private CrashJson() {}

  static ObjectNode of(CrashingPod crashing) {
    return cause(crashing)
        .put("container", crashing.crash().container())
        .put("restarts", crashing.crash().restarts());
  }

  /** Groups the pods by cause. Causes that concern most pods come first. */
  static ObjectNode byCause(List<CrashingPod> all) {
    Map<ObjectNode, List<String>> pods = new LinkedHashMap<>();
    all.forEach(
        it -> pods.computeIfAbsent(cause(it), cause -> new ArrayList<>()).add(it.pod().key()));
    ObjectNode json = Json.object().put("pods", all.size());
    ArrayNode causes = json.putArray("causes");
    pods.entrySet().stream()
        .sorted(Comparator.comparingInt(group -> -group.getValue().size()))
        .limit(MAX_CAUSES)
        .forEach(
            group -> {
              ObjectNode entry =
                  causes.addObject().setAll(group.getKey()).put("count", group.getValue().size());
              group.getValue().stream().limit(MAX_NAMES).forEach(entry.putArray("pods")::add);
            });
    return json;
  }

  private static ObjectNode cause(CrashingPod crashing) {
    return Json.object()
        .put("state", crashing.state())
        .put("cause", crashing.cause())
        .put("blame", crashing.blame())
        .put("what", crashing.what())
        .put("fix", crashing.fix());
  }
}
