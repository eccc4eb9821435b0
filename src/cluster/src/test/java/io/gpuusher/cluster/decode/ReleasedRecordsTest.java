package io.gpuusher.cluster.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.format.json.Json;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/**
 * Opens the needs records and the store that the released jars wrote. These stay in a cluster
 * through an upgrade, so the files must never be written anew.
 */
class ReleasedRecordsTest {
  @ParameterizedTest
  @ValueSource(strings = {"0.1.0", "0.2.0"})
  void aNeedsRecordLosesNothingWhenItIsReadAndWrittenAgain(String release) throws IOException {
    List<String> records = released(release + "/needs.jsonl").lines().toList();

    assertThat(records).hasSize(4);
    for (String record : records) {
      String rewritten = NeedsJson.annotation(NeedsJson.recorded(record).orElseThrow());
      assertThat(Json.MAPPER.readTree(rewritten)).isEqualTo(Json.MAPPER.readTree(record));
    }
  }

  @Test
  void theStoreKeepsEveryFieldOfEveryLessonAndInspection() throws IOException {
    String text = released("0.2.0/learned.json");
    JsonNode stored = Json.MAPPER.readTree(text);

    StoredLessons migrated = LessonsJson.read(LessonsJson.write(LessonsJson.read(text)));

    assertThat(migrated.lessons()).hasSize(16);
    for (int index = 0; index < migrated.lessons().size(); index++) {
      JsonNode lesson =
          Json.MAPPER.readTree(LessonsJson.toJson(migrated.lessons().get(index)).toString());
      assertThat(lesson.properties()).containsAll(stored.path("lessons").get(index).properties());
    }
    assertThat(migrated.images().labels())
        .containsEntry("sha256:1/amd64", "sm_80,compute_90;cuda=12")
        .containsEntry("sha256:2/arm64", "");
    assertThat(migrated.inspector()).isEqualTo("usher-0");
    assertThat(migrated.inspectorUntil()).isEqualTo("2026-03-01T12:00:00Z");
  }

  /** An old agent keeps writing this form until it is replaced. That of 0.1.0 has no boot ID. */
  @ParameterizedTest
  @ValueSource(strings = {"", ",\"bootId\":\"b1\""})
  void theReportOfAReleasedAgentKeepsItsHoldersAndFaultsAndShowsNoUse(String bootId) {
    DevicesDecoder.Report report =
        DevicesDecoder.decode(
            """
            [{"index":0,"uuid":"GPU-a","pod":"ml/a","podUid":"u1","healthy":true,"model":"A100",\
            "computeCapability":"8.0","memoryMiB":40960,"persistenceMode":false,\
            "driver":"535.54.03"%1$s},\
            {"index":1,"uuid":"","healthy":false,"problem":"gone","lost":true%1$s}]"""
                .formatted(bootId));

    assertThat(report.bootId()).isEqualTo(bootId.isEmpty() ? "" : "b1");
    assertThat(report.devices())
        .extracting(Device::pod, Device::podUid, Device::healthy, Device::lost, Device::use)
        .containsExactly(
            tuple("ml/a", "u1", true, false, UseReport.NONE),
            tuple("", "", false, true, UseReport.NONE));
  }

  private static String released(String file) throws IOException {
    try (InputStream in = ReleasedRecordsTest.class.getResourceAsStream("/released/" + file)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
