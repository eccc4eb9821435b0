package io.gpuusher.agent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DevicesJsonTest {
  private static final Gpu.Facts FACTS = new Gpu.Facts("A100", "8.0", 40_960, "535.54.03", false);
  private static final GpuDetails DETAILS =
      GpuDetails.parse(
          """
          <gpu><uuid>GPU-a</uuid><minor_number>1</minor_number></gpu>
          <gpu><uuid>GPU-b</uuid><minor_number>0</minor_number></gpu>""",
          """
          GPU 0: A100 (UUID: GPU-a)
            MIG 3g.20gb     Device  0: (UUID: MIG-1)
          GPU 1: A100 (UUID: GPU-b)
            MIG 3g.20gb     Device  0: (UUID: MIG-2)
            MIG 3g.20gb     Device  1: (UUID: MIG-GPU-b/2/0)""",
          "",
          2);

  @ParameterizedTest
  @CsvSource({
    "GPU-b, true, true",
    "nvidia0, true, true",
    "GPU-b::3, true, false",
    "MIG-2, true, false",
    "MIG-2::0, true, false",
    "MIG-GPU-b/2/0, true, false",
    "nvidia0/gi1/vgpu2, true, false",
    "MIG-1, false, false",
    "nvidia1, false, false",
    "0000:3b:02.1, false, false"
  })
  void findsTheHolderOfACard(String deviceId, boolean whenHealthy, boolean whenBad) {
    assertThat(isHeld("", deviceId)).isEqualTo(whenHealthy);
    assertThat(isHeld("uncorrectable ECC errors", deviceId)).isEqualTo(whenBad);
  }

  private static boolean isHeld(String problem, String deviceId) {
    var hardware =
        new Hardware(List.of(new Gpu(1, "GPU-b", FACTS, problem, false)), DETAILS, "", Map.of());
    return DevicesJson.write(
            hardware, Set.of(new AssignedDevice("ml/a", deviceId)), Map.of(), Map.of())
        .get(0)
        .has("pod");
  }

  @Test
  void leavesOutWhatIsUnknownAndReadsItsOwnReportBack() {
    List<Gpu> gpus =
        List.of(
            new Gpu(0, "GPU-a", FACTS, "", false), new Gpu(1, "", Gpu.Facts.UNKNOWN, "gone", true));
    Set<AssignedDevice> sharers =
        Set.of(new AssignedDevice("ml/b", "GPU-a::0"), new AssignedDevice("ml/a", "GPU-a::1"));

    String json =
        DevicesJson.write(
                new Hardware(gpus, DETAILS, "b1", Map.of()),
                sharers,
                Map.of("ml/a", "u1"),
                Map.of())
            .toString();

    assertThat(json)
        .isEqualTo(
            """
            [{"index":0,"uuid":"GPU-a","pod":"ml/a","podUid":"u1","healthy":true,"model":"A100",\
            "computeCapability":"8.0","memoryMiB":40960,"persistenceMode":false,\
            "driver":"535.54.03","bootId":"b1"},\
            {"index":1,"uuid":"","healthy":false,"problem":"gone","lost":true,"bootId":"b1"}]""");
    assertThat(DevicesJson.read(json, "b1")).isEqualTo(gpus);
    assertThat(DevicesJson.read(json, "b2")).as("after a reboot").isEmpty();
    assertThat(DevicesJson.read(json.replace(",\"bootId\":\"b1\"", ""), "b2"))
        .as("of no known boot")
        .isEqualTo(gpus);
    assertThat(DevicesJson.read("{broken", "b1")).isEmpty();
  }
}
