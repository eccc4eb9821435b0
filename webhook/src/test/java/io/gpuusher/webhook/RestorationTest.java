package io.gpuusher.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.patch.AffinityRecord;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Which updates of a queued Job get back the affinity that the Job had. */
class RestorationTest {
  private static ObjectNode notIn(String key) {
    ObjectNode requirement = Json.object().put("key", key).put("operator", "NotIn");
    requirement.putArray("values").add("v");
    return requirement;
  }

  /** {@code keys} are those of its requirements. A null {@code recorded} leaves out the record. */
  private static Field job(String keys, String recorded, boolean suspended) {
    ObjectNode job = Json.object();
    job.withObject("/metadata/labels").put("kueue.x-k8s.io/queue-name", "q");
    if (recorded != null) {
      String hash = recorded.isEmpty() ? "" : AffinityRecord.hash("", notIn(recorded));
      job.withObject("/metadata/annotations").put(AffinityRecord.ANNOTATION, hash);
    }
    job.withObject("/spec")
        .put("suspend", suspended)
        .withObject("/template/spec/affinity/nodeAffinity")
        .putObject("requiredDuringSchedulingIgnoredDuringExecution")
        .putArray("nodeSelectorTerms")
        .addObject()
        .putArray("matchExpressions")
        .addAll(List.of(keys.split(" ", -1)).stream().map(RestorationTest::notIn).toList());
    return Field.root(job);
  }

  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "applied again,                    own,      ours, ours, true,  own ours",
    "replaced without the record,      own,      ours,     , true,  own ours",
    "unchanged,                        own ours, ours, ours, true,  ''",
    "changed by its author,            other,    ours, ours, true,  ''",
    "the record is emptied,            own,      ours, '',   true,  ''",
    "running and from before records,  own,          ,     , false, own ours",
    "suspended and without a record,   own,          ,     , true,  ''"
  })
  void onlyWhatTheWebhookAddedIsPutBack(
      String name, String keys, String had, String has, boolean suspended, String restored) {
    JsonNode patch =
        new WorkloadReview("Job", "ml", job(keys, has, suspended), job("own ours", had, suspended))
            .restoration();

    assertThat(String.join(" ", patch.findValuesAsString("key"))).isEqualTo(restored);
  }
}
