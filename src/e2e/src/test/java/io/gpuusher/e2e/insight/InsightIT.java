package io.gpuusher.e2e.insight;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.images.Pusher;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Registry;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Compares the shipped jar's explain and doctor with what the real cluster does. */
class InsightIT {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final String EVERYTHING = "nodes,pods,runtimeclasses,namespaces,leases";

  private static Stage stage;
  private static String built;
  private static String missing;
  private static String settings;

  @TempDir Path folder;

  @BeforeAll
  static void start() {
    Sandbox sandbox = new Sandbox();
    Registry registry = sandbox.startRegistry();
    new Pusher(registry.address(), "app", "")
        .image(Pusher.Format.OCI, "1", "amd64", List.of("CUDA_VERSION=12.4.1"));
    built = registry.address() + "/app:1";
    missing = registry.address() + "/gone:1";
    settings = "images:\n  registries: [\"http://" + registry.address() + "\"]\n";
    stage = Stage.start(sandbox, settings);
    stage
        .api()
        .create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    stage.addNodes(
        NodeJson.t4("old", 2).driver("525.60.13", "12.0"),
        NodeJson.t4("t4", 2),
        NodeJson.a100("a100", 2),
        NodeJson.h100("h100", 8));
    Wait.until(
        "the class is known",
        () -> stage.dryRun(PodJson.of("p", 1)).body().path("spec").has("runtimeClassName"));
  }

  @AfterAll
  static void stop() {
    stage.close();
  }

  @AfterEach
  void deletePods() {
    stage.api().delete(Api.PODS);
    Wait.until("no pod is left", () -> stage.usher().metric("usher_pods") == 0);
  }

  private Path save(String name, Object content) throws IOException {
    return Files.writeString(folder.resolve(name), content.toString());
  }

  private static Command usher(Object... arguments) {
    return stage.usher().command(arguments).with("--config", stage.usher().configFile());
  }

  private static String kubectl(Object... arguments) {
    return stage.plane().kubectl(arguments).run(LIMIT).orThrow();
  }

  @Test
  void foretellsThePatchAndTheNode() throws IOException {
    PodJson pod = PodJson.of("train", 2).image(built).args("--dtype", "bfloat16");
    Path file = save("pod.json", pod.json());

    JsonNode told =
        Api.yaml(usher("explain", "-f", file, "-o", "json").run(LIMIT).orThrow())
            .at("/workloads/0");
    JsonNode patched =
        Api.yaml(
            kubectl(
                "patch",
                "--local",
                "--type=json",
                "-f",
                file,
                "-p",
                told.get("patch"),
                "-o",
                "json"));
    JsonNode admitted = stage.submit(pod);

    assertThat(told.get("needs").findValuesAsString("source"))
        .containsExactly("argument --dtype bfloat16", "image " + built, "image " + built);
    for (String path :
        List.of("/metadata/annotations", "/spec/affinity", "/spec/runtimeClassName")) {
      assertThat(patched.at(path).isMissingNode()).as(path).isFalse();
      assertThat(patched.at(path)).isEqualTo(admitted.at(path));
    }
    assertThat(admitted.at("/spec/tolerations")).contains(patched.at("/spec/tolerations/0"));
    assertThat(told.at("/nodes/0/name").asString()).isEqualTo(stage.outcome("train"));
  }

  @Test
  void tellsWhyAPodWaits() {
    assertThat(stage.place(PodJson.of("first", 8))).isEqualTo("h100");
    assertThat(stage.place(PodJson.of("second", 1).needs("features", "fp8"))).isEmpty();

    Command.Result result = usher("explain", "second", "-n", "default", "--all").run(LIMIT);

    assertThat(result.exitCode()).isEqualTo(1);
    assertThat(result.err()).isEmpty();
    assertThat(result.out())
        .startsWith("Pod default/second fits nowhere now: 1 of 4 GPU nodes could take it once free")
        .containsSubsequence(
            "the scheduler says: 0/4 nodes are available",
            "h100",
            "GpusInUse",
            "old, t4",
            "ComputeCapabilityTooLow: needs compute capability 8.9 for fp8")
        .doesNotContain("NodeAffinityMismatch");
  }

  @Test
  void theTemplatesAffinityWorksWithoutTheWebhook() throws IOException {
    Path file =
        save(
            "pod.json",
            PodJson.of("own", 1)
                .needs("features", "fp8")
                .label(Stage.BYPASS_LABEL, "true")
                .spec("schedulerName: stock")
                .json());
    try (ChildProcess stock = stage.plane().startScheduler(Schedulers.stock("stock"))) {
      kubectl(
          "create",
          "-f",
          save("own.json", usher("explain", "-f", file, "--with-affinity").run(LIMIT).orThrow()));

      assertThat(stage.outcome("own")).as(stock.log()).isEqualTo("h100");
    }
  }

  @Test
  void doctorSaysTheSameLiveAndFromADumpAndItsRulesWork() throws IOException {
    stage.submit(
        PodJson.of("legacy", 1)
            .image(built)
            .label(Stage.BYPASS_LABEL, "true")
            .spec("nodeName: old"));
    stage.submit(PodJson.of("lost", 1).image(missing).spec("nodeName: t4"));
    Path dump = save("dump.yaml", kubectl("get", EVERYTHING, "-A", "-o", "yaml"));

    Command.Result live = usher("doctor").run(LIMIT);
    Command.Result saved = usher("doctor", "--nodes", dump).run(LIMIT);

    assertThat(live).isEqualTo(saved);
    assertThat(live.exitCode()).isEqualTo(1);
    assertThat(live.out())
        .containsSubsequence(
            "ERROR EnforceWouldRefuse",
            "default/legacy",
            "WARNING DriverDrift",
            "WARNING ImageUnreadable",
            "default/lost");
    String rules =
        live.out()
            .substring(live.out().indexOf("    rules:"), live.out().lastIndexOf("\n\n"))
            .indent(-2);
    Command.Result cured =
        stage
            .usher()
            .command(
                "doctor",
                "--nodes",
                dump,
                "-o",
                "json",
                "--config",
                save("usher.yaml", settings + rules))
            .run(LIMIT);
    assertThat(Api.yaml(cured.out()).findValuesAsString("code"))
        .containsExactly("DriverDrift", "ImageUnreadable");
  }

  @Test
  void aRefusalByTheClusterIsOneMessage() {
    Command.Result unknown = usher("explain", "nobody").run(LIMIT);
    Command.Result denied =
        usher("doctor").env("KUBECONFIG", stage.plane().kubeconfig("wrong")).run(LIMIT);

    assertThat(unknown)
        .isEqualTo(
            new Command.Result(2, "", "usher: there is no pod nobody in the namespace default\n"));
    assertThat(denied.exitCode()).isEqualTo(2);
    assertThat(denied.out()).isEmpty();
    assertThat(denied.err()).hasLineCount(1).contains("cannot read the cluster at", "Unauthorized");
  }
}
