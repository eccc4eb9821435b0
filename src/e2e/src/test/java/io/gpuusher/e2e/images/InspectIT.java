package io.gpuusher.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.inspect.Fixtures;
import io.gpuusher.sandbox.Registry;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Two replicas with {@code images.inspect}, the real registry, API server and scheduler. */
class InspectIT {
  private static final String LEASES = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  private static final String STORE = LEASES + "/" + LessonsJson.LEASE;
  private static final String ON_T4 = "nodeSelector: {kubernetes.io/hostname: t4}";
  private static final Duration LIMIT = Duration.ofMinutes(1);
  private static final Sandbox SANDBOX = new Sandbox();
  private static Registry registry;
  private static Stage stage;
  private static Usher second;

  @BeforeAll
  static void start() {
    registry = SANDBOX.startRegistry();
    String settings =
        """
        images: {registries: ["http://%1$s", docker.io], mirrors: {docker.io: "http://%1$s"}, inspect: true}"""
            .formatted(registry.address());
    stage = Stage.start(SANDBOX, settings);
    second = new Usher(SANDBOX, stage.plane().kubeconfig(), settings).start();
    stage.addNodes(NodeJson.t4("t4", 8), NodeJson.a100("a100", 8));
  }

  @AfterAll
  static void stop() {
    SANDBOX.close();
  }

  /** Deleting the Leases also frees any that a stopped replica still holds. */
  @AfterEach
  void clear() {
    stage.api().delete(Api.PODS);
    stage.api().delete(LEASES);
  }

  @Test
  void oneReplicaReadsEachLayerOnceAndLaterPodsGetWhatItFound() throws IOException {
    byte[] base = layer("sm_80");
    byte[] top = Fixtures.tar(Fixtures.file("app/main.py", "import torch"));
    // By the catalogue, an image of this name runs on a T4.
    String tag = "2.5.1-cuda12.4-cudnn9-runtime";
    push("pytorch/pytorch", tag, Map.of(), base);
    PodJson later = PodJson.of("later", 1).image("pytorch/pytorch:" + tag).spec(ON_T4);
    assertThat(stage.needsOf(later)).contains("7.5");

    assertThat(stage.place(PodJson.of("first", 1).image("pytorch/pytorch:" + tag).spec(ON_T4)))
        .isEqualTo("t4");
    Wait.until("the kernels are known", () -> stage.needsOf(later).contains("sm_80"));
    assertThat(stage.needsOf(later)).doesNotContain("7.5");

    String derived = push("team/app", "1", Map.of(), base, top);
    stage.place(PodJson.of("derived", 1).image(derived));
    Wait.until(
        "it is read too", () -> stage.needsOf(PodJson.of("p", 1).image(derived)).contains("sm_80"));
    assertThat(List.of(downloadsOf(base), downloadsOf(top))).containsOnly(1L);

    stage.usher().process().stop();
    stage.usher().start();
    Wait.until(
        "it is still known",
        () -> stage.needsOf(PodJson.of("p", 1).image(derived)).contains("sm_80"));
    Path file = SANDBOX.newFolder("pod").resolve("pod.json");
    Files.writeString(file, later.json().toString());
    assertThat(usher("explain", "--all", "-f", file)).contains("sm_80");
    assertThat(stage.place(later)).isEmpty();
    assertThat(downloadsOf(base)).isOne();
  }

  @Test
  void theLabelThatInspectPrintsReachesTheWebhookWithoutADownload() {
    byte[] layer = layer("sm_80", "compute_90");
    String[] label =
        Json.read(usher("inspect", push("team/built", "1", Map.of(), layer), "-o", "json"))
            .get("label")
            .text()
            .split("=", 2);
    String image = push("team/labelled", "1", Map.of(label[0], label[1]), layer);
    PodJson pod = PodJson.of("labelled", 1).image(image);

    Wait.until("the label is read", () -> stage.needsOf(pod).contains("compute_90"));
    assertThat(stage.place(pod)).isEqualTo("a100");
    assertThat(stage.place(PodJson.of("pinned", 1).image(image).spec(ON_T4))).isEmpty();
    assertThat(registry.log())
        .doesNotContain("GET /v2/team/labelled/blobs/" + Pusher.digest(layer));
  }

  @Test
  void anImageThatIsCutShortGivesNoNeed() {
    byte[] whole = layer("sm_90");
    String image = push("team/cut", "1", Map.of(), Arrays.copyOf(whole, 600));

    stage.place(PodJson.of("cut", 1).image(image));
    Wait.until(
        "a replica has tried it",
        () ->
            Stream.of(stage.usher(), second)
                .anyMatch(it -> it.metric("usher_image_inspections_total", "failed") > 0));
    assertThat(stage.needsOf(PodJson.of("p", 1).image(image))).doesNotContain("sm_90");
    assertThat(stage.api().get(STORE).toString()).doesNotContain("sm_90");
  }

  @Test
  void aLaterStoreIsLeftAloneAndResultsStayInMemory() {
    // A replica that still has another test's image in its queue may have made it already.
    stage.api().send("POST", LEASES, Api.yaml("metadata: {name: " + LessonsJson.LEASE + "}"));
    JsonNode later =
        stage
            .api()
            .patch(
                STORE,
                "metadata: {annotations: {%s: '{\"version\": 3}'}}"
                    .formatted(LessonsJson.ANNOTATION));
    String image = push("team/kept", "1", Map.of(), layer("sm_86"));

    stage.submit(PodJson.of("kept", 1).image(image));
    Wait.until(
        "the kernels are known",
        () -> stage.needsOf(PodJson.of("p", 1).image(image)).contains("sm_86"));
    assertThat(stage.api().get(STORE)).isEqualTo(later);
    assertThat(stage.usher().process().log())
        .containsOnlyOnce("inspections are kept only in memory");
  }

  private static byte[] layer(String... targets) {
    return Fixtures.tar(Fixtures.file(Fixtures.TORCH, Fixtures.library(targets)));
  }

  private static String push(
      String repository, String tag, Map<String, String> labels, byte[]... layers) {
    new Pusher(registry.address(), repository, "")
        .image(Pusher.Format.OCI, tag, "amd64", List.of(), labels, layers);
    return registry.address() + "/" + repository + ":" + tag;
  }

  private static long downloadsOf(byte[] layer) {
    return registry
        .log()
        .lines()
        .filter(it -> it.matches(".*\"GET \\S+/blobs/" + Pusher.digest(layer) + " .*"))
        .count();
  }

  private static String usher(Object... arguments) {
    return stage
        .usher()
        .command(arguments)
        .with("--config", stage.usher().configFile())
        .run(LIMIT)
        .out();
  }
}
