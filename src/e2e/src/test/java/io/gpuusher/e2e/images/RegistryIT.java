package io.gpuusher.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.e2e.images.Pusher.Format;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.image.ImageSettings;
import io.gpuusher.sandbox.Registry;
import io.gpuusher.sandbox.Sandbox;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The real registry behind token auth, read by the cache alone and by the whole service. */
class RegistryIT {
  private static final String ARCH = "kubernetes.io/arch";
  private static final Sandbox SANDBOX = new Sandbox();
  private static TokenService tokens;
  private static Registry registry;
  private static ServerSocket silent;
  private static Path credentials;
  private static Vertx vertx;
  private static Stage stage;

  @BeforeAll
  static void start() throws IOException {
    vertx = Vertx.vertx();
    tokens = new TokenService(SANDBOX.authority());
    registry = SANDBOX.startRegistry(tokens.registrySettings());
    silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    credentials =
        Files.writeString(
            SANDBOX.newFolder("login").resolve("config.json"),
            "{\"auths\":{\"%s\":{\"auth\":\"%s\"}}}"
                .formatted(registry.address(), TokenService.LOGIN));
    stage =
        Stage.start(
            SANDBOX,
            """
            images:
              registries: ["http://%s", "%s", "http://127.0.0.1:%d"]
              credentialsFile: %s
            """
                .formatted(registry.address(), tokens.url(), silent.getLocalPort(), credentials));
    stage.addNodes(
        NodeJson.t4("old", 8).driver("525.60.13", "12.0").label(ARCH, "amd64"),
        NodeJson.t4("new", 8).driver("570.86.15", "12.8").label(ARCH, "amd64"));
  }

  @AfterAll
  static void stop() throws IOException {
    vertx.close().await();
    tokens.close();
    silent.close();
    SANDBOX.close();
  }

  private static Pusher pusher(String repository) {
    return new Pusher(registry.address(), repository, tokens.token(repository, "pull", "push"));
  }

  private static String name(String image) {
    return registry.address() + "/" + image;
  }

  /** Looks an image up without credentials, and returns its config or else the failure. */
  private static Object readAnonymously(String image) {
    var settings = ImageSettings.of(List.of("http://" + registry.address(), tokens.url()));
    ImageRef ref = ImageRef.parse(name(image)).orElseThrow();
    try (var cache = new ImageCache(vertx, settings, new SimpleMeterRegistry())) {
      cache.lookUpFully(List.of(ref), Set.of("amd64", "arm64")).join();
      return cache
          .known(ref)
          .<Object>map(ImageConfig::envByArchitecture)
          .or(() -> cache.failure(ref))
          .orElseThrow();
    }
  }

  private static String needsOf(JsonNode pod) {
    return pod.at("/metadata/annotations").path(NeedsJson.ANNOTATION).asString();
  }

  @ParameterizedTest
  @EnumSource
  void readsImagesAndIndexesByTagAndDigest(Format format) {
    Pusher pusher = pusher("team/app");
    String digest =
        pusher.index(
            format,
            "both",
            pusher.image(format, "x86", "amd64", List.of("A=b", "CUDAARCHS=75;90")),
            pusher.image(format, "arm", "arm64", List.of("CUDAARCHS=90")));
    var both = Map.of("amd64", Map.of("CUDAARCHS", "75;90"), "arm64", Map.of("CUDAARCHS", "90"));

    assertThat(readAnonymously("team/app:arm")).isEqualTo(Map.of("arm64", both.get("arm64")));
    assertThat(readAnonymously("team/app:both")).isEqualTo(both);
    assertThat(readAnonymously("team/app:arm@" + digest)).isEqualTo(both);
    assertThat(readAnonymously("team/app:absent")).asString().endsWith("404: no such image");
  }

  @Test
  void placesAPodByWhatItsPrivateImageSaysWithOneLookUp() {
    pusher("private/model").image(Format.OCI, "1", "amd64", List.of("CUDA_VERSION=12.6.3"));
    assertThat(readAnonymously("private/model:1")).asString().contains("401");
    PodJson pod = PodJson.of("model", 1).image(name("private/model:1"));

    IntStream.range(0, 50).parallel().forEach(each -> stage.dryRun(pod).orThrow());
    Wait.until("the image is known", () -> needsOf(stage.dryRun(pod).body()).contains("12.6"));

    assertThat(stage.place(pod)).isEqualTo("new");
    assertThat(
            stage.place(
                PodJson.of("pinned", 1)
                    .image(name("private/model:1"))
                    .spec("nodeSelector: {kubernetes.io/hostname: old}")))
        .isEmpty();
    assertThat(registry.log().lines())
        .filteredOn(line -> line.contains("\"GET /v2/private/model/manifests/1 HTTP/1.1\" 200"))
        .hasSize(1);
  }

  @Test
  void goesByTheTagWhenTheRegistryIsSilentOrLacksTheImage() {
    for (String host : List.of("127.0.0.1:" + silent.getLocalPort(), registry.address())) {
      Api.Answer answer =
          stage.dryRun(PodJson.of("tagged", 1).image(host + "/torch:2.4-cuda12.5.0"));

      assertThat(needsOf(answer.orThrow())).contains("\"value\":\"12.5\"", "\"from\":\"tag\"");
    }
  }

  @Test
  void fetchesOnlyTheArchitecturesOfTheGpuNodes() {
    Pusher pusher = pusher("team/wide");
    ObjectNode[] images = {
      pusher.image(Format.OCI, "x86", "amd64", List.of("CUDA_VERSION=12.6.3")),
      pusher.image(Format.OCI, "arm", "arm64", List.of("CUDA_VERSION=12.2.2")),
      pusher.image(Format.OCI, "power", "ppc64le", List.of("CUDA_VERSION=11.8.0"))
    };
    pusher.index(Format.OCI, "1", images);
    PodJson pod = PodJson.of("wide", 1).image(name("team/wide:1"));

    Wait.until("the image is known", () -> needsOf(stage.dryRun(pod).body()).contains("12.6"));
    assertThat(manifestsFetched("team/wide"))
        .containsExactly("1", images[0].path("digest").asString());

    stage.addNodes(NodeJson.t4("grace", 1).driver("470.57.02", "11.4").label(ARCH, "arm64"));
    Wait.until(
        "the looser platform counts", () -> needsOf(stage.dryRun(pod).body()).contains("12.2"));
    assertThat(manifestsFetched("team/wide"))
        .containsExactly(
            "1", images[0].path("digest").asString(), images[1].path("digest").asString());
  }

  private static List<String> manifestsFetched(String repository) {
    return Pattern.compile("\"GET /v2/" + repository + "/manifests/(\\S+) HTTP/1.1\" 200")
        .matcher(registry.log())
        .results()
        .map(found -> found.group(1))
        .toList();
  }
}
