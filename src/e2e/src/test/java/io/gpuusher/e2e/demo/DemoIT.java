package io.gpuusher.e2e.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.console.Browser;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.NeedsPrograms;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The README's first command with {@code --keep}, as the launcher runs it. */
class DemoIT {
  private static final Pattern CONSOLE = Pattern.compile("Console: (\\S+)\\n");

  private static Sandbox sandbox;
  private static ChildProcess demo;

  @BeforeAll
  static void start() {
    sandbox = new Sandbox();
    demo =
        sandbox.start(
            "demo",
            Command.java(
                "-XX:TieredStopAtLevel=1",
                "-Dusher.root=" + System.getProperty("usher.root"),
                "-cp",
                System.getProperty("java.class.path"),
                Demo.class.getName(),
                "--keep"));
    demo.awaitReady(Duration.ofMinutes(4), () -> CONSOLE.matcher(demo.log()).find());
  }

  @AfterAll
  static void stop() {
    demo.stop();
    sandbox.close();
  }

  @Test
  @NeedsPrograms({"chromium", "chromedriver"})
  void theConsoleShowsTheScatteredFleetTheIdleGpuAndTheCrash() throws IOException {
    String page = CONSOLE.matcher(demo.log()).results().findFirst().orElseThrow().group(1);
    try (var browser = new Browser(sandbox)) {
      browser.open(page);
      browser.awaitText("#crashes", "default/whisper", "no-kernel-image", "Blame: the GPU", "Fix:");
      browser.awaitText(".tile.crashing", "studio", "1 pod crashing");
      browser.awaitText("#idle strong", "1");
      assertThat(browser.texts(".tile i.idle")).hasSize(1);
      browser.screenshot("demo-fleet");

      browser.follow("default/whisper");
      browser.awaitText(
          "#crash", "Container main crashes", "7 restarts", "no kernels for this GPU");
      assertThat(browser.texts(".badge.good")).isEmpty();
      browser.screenshot("demo-crash");
      browser.follow("studio");
      browser.awaitText("tbody", "crashes: no-kernel-image");

      browser.follow("Waiting");
      browser.awaitText(
          ".blockers", "12 GPUs are free, but scattered over 3 nodes", "default/embed-");
      browser.screenshot("demo-waiting");

      browser.follow("See which moves make room");
      browser.awaitText("#scattered", "default/pretrain (8 GPUs) fits train-", "after 1 move");
      browser.awaitText("#demand", "8 GPUs", "H100", "--what-if-nodes");
      browser.awaitText("#idle", "default/jupyter", "no work for 3 h");
      browser.awaitText("#oversized", "default/classifier", "gpu-usher.io/min-gpu-memory");
      assertThat(browser.texts("#oversized tbody tr"))
          .as("the T4 of the mixed node cannot hold gemma")
          .noneMatch(row -> row.contains("gemma-claim"));
      browser.screenshot("demo-capacity");
      browser.resize(360, 800);
      assertThat(browser.overflowing()).isEmpty();
      assertThat(browser.errors()).isEmpty();
    }
  }

  @Test
  void usherPlacesEveryPodThatCanRunAndHoldsBackTheOneThatCannot() {
    String out = demo.log();
    int column =
        out.lines()
            .filter(line -> line.contains("WITH USHER"))
            .findFirst()
            .orElseThrow()
            .indexOf("WITH USHER");
    List<String> rows =
        out.lines()
            .dropWhile(line -> !line.contains("WITH USHER"))
            .skip(1)
            .takeWhile(line -> !line.isEmpty())
            .toList();
    assertThat(rows)
        .hasSameSizeAs(DemoCluster.pods())
        .allSatisfy(
            row ->
                assertThat(row.substring(column))
                    .contains(
                        row.startsWith("llama-70b ") ? "waits: GpuMemoryTooSmall" : "needs met"));
    assertThat(rows).anyMatch(row -> row.substring(0, column).contains("misses"));
    assertThat(rows)
        .filteredOn(row -> row.startsWith("train") || row.startsWith("llama-70b-tp4"))
        .hasSize(2)
        .allMatch(row -> row.substring(column).contains(", NV"));
    assertThat(out)
        .contains("pod.observed", "pod.unschedulable", "pod.placed", "pod.released")
        .doesNotContainPattern("pod.placed +default/llama-70b ");
  }
}
