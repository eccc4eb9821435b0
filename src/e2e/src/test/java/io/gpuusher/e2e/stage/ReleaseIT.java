package io.gpuusher.e2e.stage;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import io.gpuusher.sandbox.Tool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** What a user downloads, unpacked outside the checkout. */
@DisabledIfSystemProperty(named = "quick", matches = ".*", disabledReason = "builds no release")
class ReleaseIT {
  private static final Path RELEASE = Usher.jar().resolveSibling("release");
  private static final Duration LIMIT = Duration.ofMinutes(1);

  @TempDir static Path folder;

  @BeforeAll
  static void unpack() throws IOException {
    Command.of("tar", "-xzf", download(".tar.gz"), "--strip-components=1", "-C", folder)
        .run(LIMIT)
        .orThrow();
  }

  private static Path download(String ending) throws IOException {
    try (Stream<Path> files = Files.list(RELEASE)) {
      return files.filter(file -> file.toString().endsWith(ending)).findFirst().orElseThrow();
    }
  }

  private static Command installed(Object... words) {
    return Command.of(words)
        .env("JAVA_HOME", System.getProperty("java.home"))
        .env("PATH", folder + File.pathSeparator + System.getenv("PATH"))
        .in(folder);
  }

  @Test
  void theServiceAndTheKubectlPluginRunFromTheArchive() {
    try (Stage stage = new Stage(new Sandbox(), "")) {
      Path kubeconfig = stage.plane().kubeconfig();
      stage.api().create(Api.NODES, NodeJson.t4("t4", 1).json());
      stage
          .usher()
          .launch(
              jar ->
                  installed(
                          folder.resolve("usher"), "serve", "--config", stage.usher().configFile())
                      .env("KUBECONFIG", kubeconfig))
          .awaitReady(stage.usher()::isReady);

      Command.Result doctor =
          installed(Tool.KUBECTL.path(), "usher", "doctor", "--no-lookups")
              .env("KUBECONFIG", kubeconfig)
              .run(LIMIT);

      assertThat(doctor.out()).startsWith("Fleet: 1 GPU node").doesNotContain("\033");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void explainHasColourOnATerminalUnlessItIsTurnedOff() {
    String explain = "usher explain -f lib/training.yaml --nodes lib/training.yaml --no-lookups";
    Command onTerminal = installed("script", "-qec", explain, "/dev/null").env("TERM", "xterm");

    assertThat(onTerminal.env("NO_COLOR", "").run(LIMIT).orThrow()).contains("\033[32mfits\033[0m");
    assertThat(onTerminal.env("NO_COLOR", "1").run(LIMIT).orThrow())
        .contains(" fits ")
        .doesNotContain("\033[0m");
  }

  @Test
  void bashCompletesTheCommands() {
    String script =
        ". completions/usher.bash; COMP_LINE='usher doc' COMP_WORDS=(usher doc) COMP_CWORD=1;"
            + " _complete_usher; echo ${COMPREPLY[*]}";

    assertThat(installed("bash", "-c", script).run(LIMIT).orThrow()).isEqualTo("doctor\n");
  }

  @Test
  void theArchiveHasTheSchemaOfEveryEvent() throws IOException {
    Path schemas = Path.of(System.getProperty("usher.root"), "events/schema");
    try (Stream<Path> files = Files.list(schemas)) {
      assertThat(files)
          .isNotEmpty()
          .allSatisfy(
              file ->
                  assertThat(folder.resolve("events/schema").resolve(file.getFileName()))
                      .hasSameBinaryContentAs(file));
    }
  }

  @Test
  void theArchiveHasTheReadmeAndTheManual() {
    Path checkout = Path.of(System.getProperty("usher.root"));
    for (String page : List.of("README.md", "SECURITY.md", "docs/getting-started/rollout.md")) {
      assertThat(folder.resolve(page)).hasSameBinaryContentAs(checkout.resolve(page));
    }
  }

  @Test
  void helmRendersThePackagedChart() throws IOException {
    assertThat(
            Tool.HELM
                .command("template", download(".tgz"), "--set", "image.repository=example.test/u")
                .run(LIMIT)
                .orThrow())
        .contains("kind: MutatingWebhookConfiguration");
  }

  @Test
  void theBillOfMaterialsListsWhatIsShippedOnly() throws IOException {
    assertThat(Json.read(Files.readString(download(".cdx.json"))).get("components").items())
        .map(component -> component.get("name").text())
        .contains("kafka-clients", "vertx-core", "picocli")
        .doesNotContain("junit-jupiter", "gpu-usher-sandbox");
  }

  @Test
  void everyDownloadHasItsChecksum() throws Exception {
    List<String> sums = Files.readAllLines(download("SHA256SUMS"));

    for (Path file : List.of(download(".tar.gz"), download(".tgz"), download(".cdx.json"))) {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file));
      assertThat(sums).contains(HexFormat.of().formatHex(digest) + " *" + file.getFileName());
    }
  }
}
