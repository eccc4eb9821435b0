package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.doctor.Checkup;
import io.gpuusher.insight.doctor.Finding;
import io.gpuusher.insight.report.Detail;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Encodes the doctor's findings for the console, and says of each subject whether it is a node or a
 * pod that has a page. A finding also names namespaces, workloads, claims and deleted pods, whose
 * names look the same.
 */
final class DoctorJson {
  private DoctorJson() {}

  static ObjectNode of(Checkup checkup, Fleet fleet) {
    Set<String> pods =
        Stream.concat(fleet.pods().stream().map(TrackedPod::pod), WaitingJson.podsIn(fleet))
            .map(Pod::key)
            .collect(Collectors.toSet());
    ObjectNode json = checkup.json(Detail.PAGE);
    for (JsonNode finding : json.get("findings")) {
      // A namespace may have the same name as a node.
      boolean namespaces =
          finding.get("code").asString().equals(Finding.Code.MODE_LABEL_UNREADABLE.spelling());
      ArrayNode subjects = Json.array();
      for (JsonNode subject : finding.get("subjects")) {
        String name = subject.asString();
        boolean node = !namespaces && fleet.node(name).isPresent();
        subjects
            .addObject()
            .put("name", name)
            .put("kind", pods.contains(name) ? "pod" : node ? "node" : "other");
      }
      ((ObjectNode) finding).set("subjects", subjects);
    }
    return json;
  }
}
