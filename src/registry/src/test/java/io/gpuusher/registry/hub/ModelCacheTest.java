package io.gpuusher.registry.hub;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.registry.image.FakeRegistry;
import io.gpuusher.registry.image.FakeRegistry.Seen;
import io.gpuusher.registry.lookup.Network;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelCacheTest {
  private static final ModelRef MODEL = new ModelRef("acme/chat", "");
  private static final ModelFiles FILES = new ModelFiles(900, "bf16", "");

  private final Vertx vertx = Vertx.vertx();
  private final FakeRegistry hub = new FakeRegistry(vertx);
  private volatile Instant now = Instant.EPOCH;
  private Path tokenFile;
  private ModelCache cache;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    tokenFile = Files.writeString(folder.resolve("token"), "\uFEFFhf_one\r\n");
    hub.behave(ModelCacheTest::serve);
    cache = cache(hub.url() + "/mirror/");
  }

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  private ModelCache cache(String address) {
    var settings =
        new HubSettings(HubSettings.parseAddress(address), Optional.of(tokenFile), Network.DIRECT);
    return new ModelCache(vertx, settings, new SimpleMeterRegistry(), () -> now);
  }

  private static void serve(HttpServerRequest request) {
    request
        .response()
        .end(
            """
        {"siblings":[{"rfilename":"model.safetensors","size":130,"lfs":{"size":900}}],
         "safetensors":{"parameters":{"BF16":450}}}""");
  }

  private Optional<ModelFiles> read(ModelRef model) {
    cache.lookUpFully(List.of(model)).join();
    return cache.known(model);
  }

  private String failureOf(ModelRef model) {
    assertThat(read(model)).isEmpty();
    return cache.failure(model).orElseThrow();
  }

  @Test
  void asksOnceAnHourForABranchAndOnceForACommit() throws IOException {
    List<ModelRef> models =
        List.of(new ModelRef("acme/chat", "refs/pr/1"), new ModelRef("acme/chat", "a".repeat(40)));
    models.forEach(model -> assertThat(read(model)).contains(FILES));
    models.forEach(this::read);
    now = now.plus(ModelCache.BRANCH_LIFE);
    Files.writeString(tokenFile, "hf_two");
    models.forEach(this::read);

    assertThat(hub.seen)
        .extracting(seen -> seen.uri())
        .contains("/mirror/acme/chat/resolve/refs%2Fpr%2F1/config.json");
    assertThat(hub.seen)
        .filteredOn(seen -> seen.uri().contains("/api/"))
        .extracting(seen -> seen.authorization() + " " + seen.uri())
        .containsExactly(
            "Bearer hf_one /mirror/api/models/acme/chat/revision/refs%2Fpr%2F1?blobs=true",
            "Bearer hf_one /mirror/api/models/acme/chat/revision/" + "a".repeat(40) + "?blobs=true",
            "Bearer hf_two /mirror/api/models/acme/chat/revision/refs%2Fpr%2F1?blobs=true");
  }

  @Test
  void asksNothingWithoutAHub() {
    cache = cache("");

    assertThat(cache.lookUpFully(List.of(MODEL))).isCompleted();
    assertThat(cache.failure(MODEL)).isEmpty();
    assertThat(hub.seen).isEmpty();
  }

  @Test
  void followsARenamedModelWithTheToken() {
    hub.behave(
        request -> {
          if (request.path().endsWith("/new")) {
            serve(request);
          } else {
            FakeRegistry.redirect(request, "/api/models/acme/new");
          }
        });

    assertThat(read(MODEL)).contains(FILES);
    assertThat(hub.seen).extracting(Seen::authorization).containsOnly("Bearer hf_one");
  }

  @Test
  void isNotSentToAnotherServer() {
    var other = new FakeRegistry(vertx);
    hub.behave(request -> FakeRegistry.redirect(request, other.url() + request.uri()));

    assertThat(failureOf(MODEL)).endsWith("is not in models.hub");
    assertThat(other.seen).isEmpty();
  }

  @Test
  void takes401ForAMissingOrPrivateModelAndGoesOn() {
    hub.behave(request -> FakeRegistry.answer(request, 401).end());
    assertThat(failureOf(MODEL)).endsWith("no such model, or it needs a token in models.tokenFile");
    hub.behave(ModelCacheTest::serve);

    assertThat(read(MODEL)).isEmpty();
    assertThat(read(new ModelRef("acme/other", ""))).contains(FILES);
  }

  @Test
  void pausesAsLongAsTheRateLimitHeaderSays() {
    hub.behave(r -> FakeRegistry.answer(r, 429).putHeader("RateLimit", "\"api\";r=0;t=280").end());
    assertThat(failureOf(MODEL)).endsWith("429: too many requests");
    hub.behave(ModelCacheTest::serve);

    now = now.plusSeconds(200);
    assertThat(failureOf(MODEL)).contains("rate-limited");
    assertThat(hub.seen).hasSize(1);

    now = now.plusSeconds(80);
    assertThat(read(MODEL)).contains(FILES);
  }

  @Test
  void aFloodOfNamesIsTurnedAway() {
    List<ModelRef> models =
        IntStream.range(0, 1000).mapToObj(n -> new ModelRef("acme/m" + n, "")).toList();

    cache.lookUp(models).join();

    assertThat(models)
        .filteredOn(model -> cache.failure(model).orElse("").startsWith("not asked"))
        .hasSize(1000 - ModelCache.BURST - 20);
  }

  @Test
  void aMalformedReplyLeavesOnlyAFailure() {
    hub.behave(request -> request.response().end("<html>"));

    assertThat(failureOf(MODEL)).startsWith("the hub's reply is not JSON");
  }
}
