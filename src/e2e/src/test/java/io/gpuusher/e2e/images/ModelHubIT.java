package io.gpuusher.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/**
 * Tests the service and the commands against a model hub on loopback. No model's name reveals its
 * size.
 */
class ModelHubIT {
  private static final Sandbox SANDBOX = new Sandbox();
  private static final List<String> ASKED = new CopyOnWriteArrayList<>();
  private static Vertx vertx;
  private static String server;
  private static Stage stage;

  @BeforeAll
  static void start() throws IOException {
    vertx = Vertx.vertx();
    int port =
        vertx
            .createHttpServer()
            .requestHandler(ModelHubIT::answer)
            .listen(0, Loopback.HOST)
            .await()
            .actualPort();
    server = Loopback.HOST + ":" + port;
    Path token = Files.writeString(SANDBOX.newFolder("hub").resolve("token"), "hf_secret\n");
    stage =
        Stage.start(
            SANDBOX,
            """
            images: {registries: ["http://%s"]}
            models: {hub: "http://%s", tokenFile: %s}
            """
                .formatted(server, server, token));
    stage.addNodes(NodeJson.t4("t4", 8), NodeJson.h100("h100", 8));
    Wait.until(
        "the hub has answered", () -> stage.needsOf(serving("chat")).contains("min-gpu-memory"));
  }

  @AfterAll
  static void stop() {
    vertx.close().await();
    SANDBOX.close();
  }

  /**
   * Answers as the hub. Registry requests, and requests for models named "silent", never get an
   * answer.
   */
  private static void answer(HttpServerRequest request) {
    ASKED.add(request.path());
    if (request.path().startsWith("/v2/") || request.path().endsWith("silent")) {
      return;
    }
    if (!"Bearer hf_secret".equals(request.getHeader("Authorization"))) {
      request.response().setStatusCode(401).end();
    } else if (request.path().endsWith("broken")) {
      request.response().end("{\"siblings\": 7}");
    } else {
      request
          .response()
          .end("{\"siblings\": [{\"rfilename\": \"model.safetensors\", \"size\": 40000000000}]}");
    }
  }

  private static PodJson serving(String model) {
    return PodJson.of(model, 1).image("vllm/vllm-openai:v0.8.5").args("--model", "acme/" + model);
  }

  private static Command.Result run(Object... arguments) {
    return stage
        .usher()
        .command(arguments)
        .with("--config", stage.usher().configFile())
        .run(Duration.ofMinutes(1));
  }

  @Test
  void theHubsSizeKeepsAPodOffASmallGpu() {
    assertThat(stage.place(serving("chat").spec("nodeSelector: {kubernetes.io/hostname: t4}")))
        .isEmpty();
    assertThat(ASKED).containsOnlyOnce("/api/models/acme/chat");
  }

  @Test
  void aSilentRegistryDoesNotKeepTheHubFromBeingAsked() {
    PodJson pod = serving("mirrored").image(server + "/vllm/vllm-openai:v0.8.5");

    assertThat(stage.needsOf(pod)).contains("min-gpu-memory");
  }

  @Test
  void aPodIsAdmittedWhenTheHubIsSilentOrBroken() {
    assertThat(stage.needsOf(serving("silent"))).isNotEmpty().doesNotContain("min-gpu-memory");
    assertThat(stage.needsOf(serving("broken"))).isNotEmpty().doesNotContain("min-gpu-memory");
  }

  @Test
  void explainWaitsForTheHubUnlessToldNotTo() throws IOException {
    ObjectNode pod = serving("coder").json().put("apiVersion", "v1").put("kind", "Pod");
    Path file = Files.writeString(SANDBOX.newFolder("pod").resolve("pod.json"), pod.toString());

    assertThat(run("explain", "-f", file, "-o", "json", "--no-lookups").orThrow())
        .doesNotContain("\"min-gpu-memory\"");
    assertThat(ASKED).doesNotContain("/api/models/acme/coder");
    assertThat(run("explain", "-f", file, "-o", "json").orThrow()).contains("\"min-gpu-memory\"");
  }

  @Test
  void doctorNamesAModelOfWhichTheHubToldNothing() {
    stage.place(serving("broken"));

    assertThat(run("doctor").out()).contains("ModelUnreadable", "acme/broken", "lists no files");
  }
}
