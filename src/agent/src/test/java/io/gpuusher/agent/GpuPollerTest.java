package io.gpuusher.agent;

import static io.gpuusher.agent.FakeNvidiaSmi.row;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.core.Corpus;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuPollerTest {
  @TempDir Path folder;
  private FakeNvidiaSmi smi;

  @BeforeEach
  void install() {
    smi = new FakeNvidiaSmi(folder);
  }

  private GpuPoller poller(Duration timeout, String earlierReport) {
    var settings = new AgentSettings(smi.path().toString(), folder, Duration.ZERO, timeout);
    return new GpuPoller(settings, earlierReport);
  }

  private GpuPoller poller() {
    return poller(Duration.ofSeconds(30), "[]");
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void readsARealH200() throws InterruptedException {
    smi.write("query", Corpus.read("h200/query-gpu.csv"));
    smi.write("xml", Corpus.read("h200/q-x.xml"));
    smi.write("topo", Corpus.read("h200/topo-m.txt"));

    Hardware hardware = poller().poll();

    assertThat(
            DevicesJson.write(
                hardware, Set.of(new AssignedDevice("ml/a", "nvidia0")), Map.of(), Map.of()))
        .hasToString(
            """
            [{"index":0,"uuid":"GPU-00000000-0000-4000-8000-000000000001","pod":"ml/a",\
            "healthy":true,"model":"NVIDIA H200","computeCapability":"9.0","memoryMiB":143771,\
            "persistenceMode":true,"driver":"580.178.04","cuda":"13.0","bootId":"%s"}]"""
                .formatted(hardware.bootId()));
    assertThat(hardware.details().topology()).isEqualTo(Corpus.read("h200/topo-m.txt"));
  }

  @Test
  void readsTheDetailsAgainWhenTheDriverChanges() throws Exception {
    GpuPoller poller = poller();
    poller.poll();
    smi.write("xml", "<cuda_version>13.0</cuda_version>");
    assertThat(poller.poll().details().cuda()).isEqualTo("12.8");

    smi.list((row(0, "0") + row(1, "0")).replace("570.86.15", "580.65.06"));

    assertThat(poller.poll().details())
        .isEqualTo(new GpuDetails("13.0", FakeNvidiaSmi.MATRIX, Map.of()));
  }

  @Test
  void asksADriverThatHasDroppedTheOldFieldByTheNewOne() throws InterruptedException {
    smi.write("query", "index, uuid, kmd_version\n0, GPU-0, 630.10\n");
    smi.first(
        """
        case "$1" in *driver_version*) echo 'Field "driver_version" is not a valid field to query.'; exit 2; esac
        """);

    assertThat(poller().poll().gpus()).map(gpu -> gpu.facts().driver()).containsExactly("630.10");
  }

  @Test
  void leavesOutTheCapabilityThatAnOldDriverCannotTell() throws InterruptedException {
    smi.write("query", "index, uuid, name\n0, GPU-0, Tesla T4\n");
    smi.first(
        """
        case "$1" in *compute_cap*) echo 'Field "compute_cap" is not a valid field to query.'; exit 2; esac
        """);

    Hardware hardware = poller().poll();

    assertThat(hardware.gpus())
        .containsExactly(
            new Gpu(0, "GPU-0", new Gpu.Facts("Tesla T4", "", 0, "", null), "", false));
    assertThat(hardware.details().topology()).as("a matrix of two GPUs").isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"loaded, false", "burst, true"})
  void seesWorkOfTwentyMillisecondsThatEndedEightSecondsAgoOnARealH100(
      String moment, boolean working) throws Exception {
    smi.write("query", captured("query.csv"));
    smi.write("samples", captured(moment + "-samples.txt"));

    assertThat(poller().poll().readings().values()).containsExactly(new UseReading(883, working));
  }

  private static String captured(String name) throws IOException {
    try (InputStream stream =
        requireNonNull(GpuPollerTest.class.getResourceAsStream("/h100/" + name))) {
      return new String(stream.readAllBytes(), UTF_8);
    }
  }

  @Test
  void videoIsWorkAndACardInMigModeIsUnknown() throws InterruptedException {
    smi.write(
        "query",
        """
        index, uuid, memory.used [MiB], utilization.gpu [%], utilization.encoder [%], utilization.decoder [%]
        0, GPU-0, 300 MiB, 0 %, 12 %, 0 %
        1, GPU-1, 300 MiB, 0 %, 0 %, 4 %
        2, GPU-2, 300 MiB, [N/A], [N/A], [N/A]
        3, GPU-3, 300 MiB, 0 %, [Not Supported], 0 %
        """);

    assertThat(poller().poll().readings())
        .isEqualTo(
            Map.of(
                "GPU-0",
                new UseReading(300, true),
                "GPU-1",
                new UseReading(300, true),
                "GPU-3",
                new UseReading(300, false)));
  }

  @Test
  void anOldDriverShowsVideoWorkOnlyInItsSamples() throws InterruptedException {
    smi.write(
        "query",
        "index, uuid, memory.used, utilization.gpu\n0, GPU-0, 9 MiB, 0 %\n1, GPU-1, 9 MiB, 0 %\n");
    smi.write(
        "samples",
        "GPU 00000000:3B:00.0\n  Encoder : 0 %\nGPU 00000000:AF:00.0\n  Encoder : 30 %\n");
    smi.first(
        """
        for field in utilization.encoder utilization.decoder; do
          case "$1" in *$field*) echo "Field \\"$field\\" is not a valid field to query."; exit 2; esac
        done
        """);

    assertThat(poller().poll().readings())
        .isEqualTo(Map.of("GPU-0", new UseReading(9, false), "GPU-1", new UseReading(9, true)));
  }

  @Test
  void endsAHungRunAndRecovers() throws Exception {
    GpuPoller poller = poller(Duration.ofSeconds(2), "[]");
    Hardware healthy = poller.poll();
    smi.first("echo $$ > pid; exec sleep 60");

    assertThat(poller.poll().gpus())
        .extracting(Gpu::problem)
        .containsExactly("nvidia-smi hangs", "nvidia-smi hangs");

    assertThat(poller.needsRestart()).as("a new container would hang too").isFalse();
    long pid = Long.parseLong(Files.readString(folder.resolve("pid")).strip());
    await().until(() -> ProcessHandle.of(pid).isEmpty());
    smi.first("");
    assertThat(poller.poll()).isEqualTo(healthy);
  }

  @Test
  void withoutAccessItAsksForARestartAtOnceAndThenNowAndAgain() throws InterruptedException {
    GpuPoller first = poller();
    String report = DevicesJson.write(first.poll(), Set.of(), Map.of(), Map.of()).toString();
    smi.first("echo 'Failed to initialize NVML: Unknown Error'; exit 255");
    first.poll();
    assertThat(first.needsRestart()).isTrue();

    GpuPoller second = poller(Duration.ofSeconds(30), report);
    for (int poll = 1; poll <= GpuPoller.POLLS_PER_RESTART; poll++) {
      assertThat(second.poll().gpus()).extracting(Gpu::lost).containsExactly(true, true);
      assertThat(second.needsRestart()).isEqualTo(poll == GpuPoller.POLLS_PER_RESTART);
    }
  }

  @Test
  void aComplaintOfTheDriverNeedsNoSecondOpinion() throws InterruptedException {
    GpuPoller poller = poller();
    poller.poll();
    smi.first("echo 'Unable to determine the device handle for GPU0: Unknown Error'; exit 15");

    assertThat(poller.poll().gpus()).extracting(Gpu::lost).containsExactly(true, true);
    assertThat(poller.needsRestart()).isFalse();
  }
}
