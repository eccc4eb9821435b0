package io.gpuusher.console;

import static io.gpuusher.core.Fixtures.fleet;
import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.explain.Explainer;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ConsoleTest {
  private static final String POD =
      """
      apiVersion: v1
      kind: Pod
      metadata: {name: p, annotations: {gpu-usher.io/features: bf16}}
      spec: {containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: 1}}}]}
      """;

  private final Vertx vertx = Vertx.vertx();
  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private volatile FleetView view =
      () ->
          Optional.of(
              fleet(
                  List.of(node("t4").t4().build()), pod("w").needs("features", "bf16").tracked()));
  private Console console;
  private int port;

  @BeforeEach
  void start() {
    var admission =
        new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
    var sources =
        new Sources(
            () -> view.current(),
            () -> true,
            GpuResources.DEFAULT,
            new Explainer(Decoders.defaults(), admission, PlacementSettings.DEFAULT),
            (pod, view) -> CompletableFuture.completedFuture(null),
            new Doctor(NeedsResolver.DEFAULT, AdmissionSettings.DEFAULT, image -> Optional.empty()),
            () -> List.of("{\"id\":2}", "{\"id\":1}"),
            Clock.systemUTC());
    console = new Console(sources, List.of());
    port =
        vertx
            .createHttpServer()
            .requestHandler(console.routes(vertx))
            .listen(0, "127.0.0.1")
            .await()
            .actualPort();
  }

  @AfterEach
  void stop() {
    console.close();
    vertx.close().await();
  }

  private HttpRequest.Builder to(String path) {
    return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path));
  }

  private HttpRequest.Builder pasting(String manifest) {
    return to("/api/explain").POST(HttpRequest.BodyPublishers.ofString(manifest));
  }

  private CompletableFuture<HttpResponse<String>> send(HttpRequest.Builder request) {
    return http.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /                   | 200 | <title>GPU Usher
          /api/fleet          | 200 | "model":"Tesla-T4"
          /api/nodes/t4       | 200 | "capability":"7.5"
          /api/nodes/none     | 404 | there is no node "none"
          /api/waiting        | 200 | ComputeCapabilityTooLow
          /api/pods/default/w | 200 | ComputeCapabilityTooLow
          /api/pods/other/w   | 404 | there is no GPU pod "other/w"
          /api/capacity       | 200 | "plans":[]
          /api/doctor         | 200 | RuntimeClassMissing
          /api/events         | 200 | [{"id":2},{"id":1}]
          /Console.class      | 404 | no such route
          /api/explain        | 405 | method not allowed
          """)
  void answersUnderAStrictPolicy(String path, int status, String text) {
    HttpResponse<String> response = send(to(path)).join();

    assertThat(response.statusCode()).isEqualTo(status);
    assertThat(response.body()).contains(text);
    assertThat(response.headers().firstValue("Content-Security-Policy").orElseThrow())
        .startsWith("default-src 'none'")
        .doesNotContain("unsafe");
  }

  static Stream<Arguments> pastes() {
    String aliases =
        IntStream.range(0, 12)
            .mapToObj(i -> "k%d: &a%d [%s]\n".formatted(i + 1, i + 1, ("*a" + i + ", ").repeat(9)))
            .collect(joining("", "k0: &a0 x\n", ""));
    return Stream.of(
        argumentSet("a pod", POD, 200, "ComputeCapabilityTooLow"),
        argumentSet("nothing", "", 400, "holds no Kubernetes object"),
        argumentSet("broken YAML", POD + "a: [", 400, "line"),
        argumentSet("a misspelt need", POD.replace("bf16", "bf61"), 400, "bf61"),
        argumentSet("runaway aliases", aliases, 400, "alias"),
        argumentSet("too many", (POD + "---\n").repeat(Views.MAX_WORKLOADS + 1), 400, "takes 20"),
        argumentSet("too large", "#".repeat(Console.MAX_MANIFEST_BYTES + 1), 413, "larger than"));
  }

  @ParameterizedTest(name = "{argumentSetName}")
  @MethodSource("pastes")
  void explainsAPasteOrNamesItsFault(String manifest, int status, String text) {
    HttpResponse<String> response = send(pasting(manifest)).join();

    assertThat(response.body()).contains(text);
    assertThat(response.statusCode()).isEqualTo(status);
  }

  @Test
  void refusesAnotherOriginAndAnotherHost() throws IOException {
    assertThat(send(pasting(POD).header("Origin", "http://other.example")).join().statusCode())
        .isEqualTo(403);
    try (var socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
      String request =
          "GET /api/fleet HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n";
      socket.getOutputStream().write(request.getBytes(UTF_8));

      assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8))
          .startsWith("HTTP/1.1 403")
          .contains("console.hosts");
    }
  }

  @Test
  void saysWhenNothingHasChangedAndWhenItIsNotReady() {
    String tag = send(to("/api/fleet")).join().headers().firstValue("ETag").orElseThrow();
    assertThat(send(to("/api/fleet").header("If-None-Match", tag)).join().statusCode())
        .isEqualTo(304);

    view = Optional::empty;

    assertThat(send(to("/api/doctor")).join().statusCode()).isEqualTo(503);
  }

  @Test
  void aFullPoolRefusesWorkAndStillServesThePage() {
    var stuck = new CompletableFuture<Optional<Fleet>>();
    Optional<Fleet> fleet = view.current();
    view = stuck::join;
    var asked =
        IntStream.rangeClosed(0, Console.THREADS + Console.QUEUE)
            .mapToObj(i -> send(to("/api/nodes/t4")))
            .toList();

    await().until(() -> asked.stream().anyMatch(CompletableFuture::isDone));
    assertThat(send(to("/")).join().statusCode()).isEqualTo(200);
    stuck.complete(fleet);

    assertThat(asked.stream().map(it -> it.join().statusCode()).filter(status -> status != 200))
        .containsExactly(503);
  }
}
