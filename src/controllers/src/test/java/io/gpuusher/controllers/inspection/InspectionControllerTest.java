package io.gpuusher.controllers.inspection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.controllers.MockCluster;
import io.gpuusher.registry.image.DockerLogin;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.image.ImageSettings;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs the rounds by hand. The mock API server also plays the registry, with one empty image. */
class InspectionControllerTest {
  /** An empty tar archive is two blocks of zeros. */
  private static final String LAYER = "\0".repeat(1024);

  private static final String CONFIG =
      "{\"os\": \"linux\", \"architecture\": \"amd64\", \"config\": {}}";
  private static final String MANIFEST =
      """
      {"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
       "config": {"mediaType": "application/vnd.oci.image.config.v1+json", "digest": "%s", "size": %d},
       "layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar", "digest": "%s", "size": %d}]}"""
          .formatted(digestOf(CONFIG), CONFIG.length(), digestOf(LAYER), LAYER.length());

  @AutoClose private final MockCluster cluster = new MockCluster();
  private final MockApiServer server = cluster.server;
  private InspectionController first;
  private InspectionController second;

  @BeforeEach
  void startTwoReplicas() {
    server.intercept(InspectionControllerTest::registry);
    first = replica();
    second = replica();
    cluster.start();
    createPod("a");
  }

  @Test
  void oneReplicaDownloadsAnImageAndStoresTheResultForAll() {
    first.round();
    second.round();

    assertThat(downloads()).isOne();
    await()
        .until(() -> cluster.fleet().cluster().lessons().images().has(digestOf(MANIFEST), "amd64"));
  }

  @Test
  void theTurnOfAReplicaThatDiedExpires() {
    cluster.store.changeIfUsable(
        it -> it.claimedBy("dead", cluster.now(), Duration.ofSeconds(90)), cause -> {});

    first.round();
    assertThat(downloads()).isZero();

    cluster.advance(Duration.ofSeconds(91));
    first.round();
    assertThat(downloads()).isOne();
  }

  @Test
  void anImageStaysQueuedWhileTheStoreFails() {
    refuseWritesToTheStore(429);
    first.round();
    assertThat(downloads()).isZero();

    server.intercept(InspectionControllerTest::registry);
    cluster.advance(Duration.ofSeconds(5));
    first.round();
    assertThat(downloads()).isOne();
  }

  @Test
  void anImageIsInspectedOnceItsRegistryAnswersAgain() {
    server.intercept(it -> it.path().startsWith("/v2/") ? Reply.error(503) : null);
    first.round();
    assertThat(downloads()).isZero();

    server.intercept(InspectionControllerTest::registry);
    cluster.advance(Duration.ofMinutes(1));
    first.round();
    assertThat(downloads()).isOne();
  }

  @Test
  void anImageThatCanNeverBeLookedUpIsGivenUp() {
    server.intercept(it -> it.path().startsWith("/v2/") ? Reply.error(404) : null);
    for (int hour = 0; hour < 24; hour++) {
      first.round();
      cluster.advance(Duration.ofHours(1));
    }

    assertThat(server.requests("GET", "/manifests/1")).hasSize(1 + 8);
  }

  @Test
  void withoutTheRightToTheStoreEachReplicaInspectsOnceForItself() {
    refuseWritesToTheStore(403);
    first.round();
    second.round();
    createPod("b");
    first.round();

    assertThat(downloads()).isEqualTo(2);
    assertThat(
            cluster.meters.get("usher.image.inspections").tag("outcome", "none").counter().count())
        .isEqualTo(2);
  }

  private InspectionController replica() {
    var images =
        new ImageCache(
            server.vertx,
            ImageSettings.of(List.of("http://" + server.address())),
            DockerLogin.NONE,
            cluster.meters,
            cluster::now);
    var controller =
        new InspectionController(
            images, cluster.store, cluster.watch, cluster.meters, cluster::now);
    cluster.watch.addListener(controller);
    return controller;
  }

  private void createPod(String name) {
    server.put(
        "pods",
        "{metadata: {namespace: team, name: %s}, spec: {containers: [{name: main, image: '%s/app:1', resources: {limits: {nvidia.com/gpu: 1}}}]}}"
            .formatted(name, server.address()));
    cluster.syncPods();
  }

  private void refuseWritesToTheStore(int status) {
    server.intercept(it -> it.method().equals("POST") ? Reply.error(status) : registry(it));
  }

  private int downloads() {
    return server.requests("GET", digestOf(LAYER)).size();
  }

  private static Reply registry(MockApiServer.Request request) {
    if (request.path().startsWith("/v2/app/manifests/")) {
      return new Reply(200, MANIFEST);
    }
    return Stream.of(CONFIG, LAYER)
        .filter(blob -> request.path().endsWith(digestOf(blob)))
        .map(blob -> new Reply(200, blob))
        .findFirst()
        .orElse(null);
  }

  private static String digestOf(String content) {
    try {
      return "sha256:"
          + HexFormat.of()
              .formatHex(MessageDigest.getInstance("SHA-256").digest(content.getBytes(UTF_8)));
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
