package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;

/**
 * The base of the image cache's tests: a cache with a clock of its own, and a fake registry that
 * holds {@code app:1}.
 */
abstract class CacheFixture {
  static final ImageConfig CUDA_12_4 =
      new ImageConfig(Map.of("amd64", Map.of("CUDA_VERSION", "12.4.1"))).builtFor(Set.of("amd64"));

  final Vertx vertx = Vertx.vertx();
  final FakeRegistry registry = new FakeRegistry(vertx);
  final String digest = registry.push("1", "amd64", "PATH=/bin", "CUDA_VERSION=12.4.1");
  final ImageRef app = registry.image("app:1");
  final MeterRegistry meters = new SimpleMeterRegistry();
  Set<String> architectures = ImageConfig.GPU_ARCHITECTURES;
  volatile Instant now = Instant.EPOCH;
  ImageCache cache = cache(ImageSettings.of(List.of(registry.url())));

  final ImageCache cache(ImageSettings settings) {
    return new ImageCache(vertx, settings, DockerLogin.NONE, meters, () -> now);
  }

  Optional<ImageConfig> read(ImageRef image) {
    cache.lookUpFully(List.of(image), architectures).join();
    return cache.known(image);
  }

  /** Looks an image up as the webhook does in a cluster without GPU nodes. */
  CompletableFuture<Void> admit(ImageRef image) {
    return cache.lookUp(List.of(image), new GpuArchitectures().ofAnyPod(Fixtures.fleet(List.of())));
  }

  String failureOf(ImageRef image) {
    assertThat(read(image)).isEmpty();
    return cache.failure(image).orElseThrow();
  }

  double lookups(LookupOutcome outcome) {
    return meters.counter("usher.image.lookups", "outcome", outcome.tag()).count();
  }

  @AfterEach
  void stop() {
    cache.close();
    vertx.close().await();
  }
}
