package io.gpuusher.e2e.images;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * Sends oversized look-ups and requests to a service in 256 MiB, which exits if it runs out of
 * memory.
 */
class SmallHeapIT {
  private static final String POD = PodJson.of("p", 1).json().toString();
  private static final ExecutorService THREADS = Executors.newCachedThreadPool();

  private static HttpServer registry;
  private static String host;
  private static Stage stage;

  @BeforeAll
  static void start() throws IOException {
    byte[] manifest = ("{\"layers\":[" + "{},".repeat(1_390_000) + "{}]}").getBytes(UTF_8);
    registry = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    registry.setExecutor(THREADS);
    registry.createContext(
        "/",
        exchange -> {
          try (exchange) {
            exchange.sendResponseHeaders(200, manifest.length);
            exchange.getResponseBody().write(manifest);
          }
        });
    registry.start();
    host = "127.0.0.1:" + registry.getAddress().getPort();
    stage = new Stage(new Sandbox(), "images: {registries: ['http://%s']}".formatted(host));
    stage
        .usher()
        .jvmOptions(
            "-Xmx256m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:+ExitOnOutOfMemoryError");
    stage.startUsher();
    stage.addNodes(NodeJson.t4("t4", 8));
  }

  @AfterAll
  static void stop() {
    stage.close();
    registry.stop(0);
    THREADS.shutdown();
  }

  @AfterEach
  void itStillPlacesPods() {
    assertThat(stage.place(PodJson.of("after-" + System.nanoTime(), 1))).isEqualTo("t4");
  }

  private static <T> List<T> atOnce(int count, IntFunction<T> call) {
    return IntStream.range(0, count)
        .mapToObj(at -> CompletableFuture.supplyAsync(() -> call.apply(at), THREADS))
        .toList()
        .stream()
        .map(CompletableFuture::join)
        .toList();
  }

  private static HttpResponse<String> extender(String verb, String rest) {
    return stage.usher().post("extender", verb, "{\"Pod\":" + POD + "," + rest + "}");
  }

  private static String times(int count, IntFunction<String> item) {
    return IntStream.range(0, count).mapToObj(item).collect(joining(","));
  }

  private static String wholeNodes(int count, String more) {
    return "\"Nodes\":{\"items\":["
        + times(count, at -> "{\"metadata\":{\"name\":\"n" + at + "\"," + more + "}}")
        + "]}";
  }

  @Test
  void thirtyLookUpsOfTheLargestManifest() {
    atOnce(30, at -> stage.dryRun(PodJson.of("p", 1).image(host + "/app:" + at)).orThrow());

    Wait.until("all have ended", () -> stage.usher().metric("usher_image_lookups_total") == 30);
  }

  @Test
  void wholeNodesAreAnsweredWhileTheyFitAndRefusedWhenTheyCannot() {
    String padding = "\"x\":\"" + "y".repeat(25_000) + "\"";
    String large = wholeNodes(2500, padding);

    assertThat(extender("/filter", wholeNodes(5000, padding)).statusCode()).isEqualTo(413);
    assertThat(atOnce(3, at -> extender("/prioritize", large).statusCode())).isSubsetOf(200, 503);
    assertThat(extender("/filter", large).statusCode()).isEqualTo(200);
  }

  @Test
  void whatACallDecodesToIsBoundedToo() {
    String labels = "\"labels\":{" + times(50_000, at -> "\"" + at + "\":\"\"") + "}";
    String victims =
        "\"NodeNameToMetaVictims\":{" + times(2_000_000, at -> "\"" + at + "\":{}") + "}";

    assertThat(List.of(extender("/filter", wholeNodes(60, labels)), extender("/preempt", victims)))
        .allSatisfy(
            answer -> {
              assertThat(answer.statusCode()).isEqualTo(503);
              assertThat(answer.body()).contains("for this heap");
            });
  }
}
