package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.registry.lookup.AnswerStore;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ImageCacheTest extends CacheFixture {
  @Test
  void aThousandCallersMakeOneLookUp() {
    IntStream.range(0, 1000)
        .parallel()
        .mapToObj(pod -> cache.lookUpFully(List.of(app), architectures))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(cache.known(app)).contains(CUDA_12_4);
    assertThat(registry.seen).hasSize(2);
    assertThat(lookups(LookupOutcome.READ)).isEqualTo(1);
    assertThat(admit(app)).isCompleted();
  }

  @Test
  void neverAsksAnUnlistedRegistry() {
    var other = new FakeRegistry(vertx);

    assertThat(cache.lookUpFully(List.of(other.image("app:1")), architectures)).isCompleted();
    assertThat(cache.failure(other.image("app:1"))).isEmpty();
    assertThat(other.seen).isEmpty();
  }

  @Test
  void aSlowLookUpIsWaitedForOnceAndStillFillsTheCache() {
    var held = new CompletableFuture<HttpServerRequest>();
    registry.behave(held::complete);

    admit(app).join();
    assertThat(cache.known(app)).isEmpty();
    assertThat(admit(app)).isCompleted();

    registry.behave(registry::serve);
    registry.serve(held.join());
    assertThat(read(app)).contains(CUDA_12_4);
  }

  @Test
  void aMovedTagIsReadAgainInTheBackground() {
    read(app);
    registry.push("1", "amd64", "CUDA_VERSION=13.0.2");
    assertThat(read(app)).contains(CUDA_12_4);

    now = now.plus(ImageCache.TAG_LIFE);

    assertThat(admit(app)).isCompleted();
    assertThat(read(app))
        .contains(
            new ImageConfig(Map.of("amd64", Map.of("CUDA_VERSION", "13.0.2")))
                .builtFor(Set.of("amd64")));
  }

  @Test
  void anUnmovedTagCostsOneHeadAndADigestNothing() {
    ImageRef pinned = registry.image("app@" + digest);
    read(app);
    read(pinned);
    registry.seen.clear();
    now = now.plus(ImageCache.TAG_LIFE);

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(read(registry.image("app:any@" + digest))).contains(CUDA_12_4);
    assertThat(registry.seen).extracting(FakeRegistry.Seen::method).containsExactly("HEAD");
    assertThat(lookups(LookupOutcome.UNCHANGED)).isEqualTo(1);
  }

  @Test
  void aFailedRefreshKeepsWhatWasKnown() {
    read(app);
    registry.behave(request -> FakeRegistry.answer(request, 503).end());
    now = now.plus(ImageCache.TAG_LIFE);

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(cache.failure(app)).isEmpty();
    assertThat(lookups(LookupOutcome.UNREACHABLE)).isEqualTo(1);
  }

  @Test
  void aFailureIsRememberedForAWhile() {
    ImageRef later = registry.image("app:2");
    assertThat(failureOf(later)).endsWith("answered 404: no such image");
    registry.push("2", "amd64", "CUDA_VERSION=12.4.1");
    assertThat(read(later)).isEmpty();

    now = now.plus(AnswerStore.FAILURE_LIFE);

    assertThat(read(later)).contains(CUDA_12_4);
    assertThat(cache.failure(later)).isEmpty();
  }

  @Test
  void aRegistryThatAsksForAPauseGetsOne() {
    registry.behave(r -> FakeRegistry.answer(r, 429).putHeader("Retry-After", "300").end());
    assertThat(failureOf(registry.image("app:2"))).endsWith("429: too many requests");
    registry.behave(registry::serve);

    assertThat(failureOf(app)).contains("rate-limited");
    assertThat(registry.seen).hasSize(1);

    now = now.plusSeconds(300);
    assertThat(read(app)).contains(CUDA_12_4);
  }

  @Test
  void saysWhyAnImageIsUnknown() {
    ImageRef absent = registry.image("app:2");
    read(absent);

    assertThat(cache.whyUnknown(absent)).endsWith("answered 404: no such image");
    assertThat(cache.whyUnknown(app)).isEqualTo("its registry has not answered yet");
    assertThat(cache.whyUnknown(ImageRef.parse("python:3").orElseThrow()))
        .isEqualTo("its registry is not in images.registries");
    assertThat(cache(ImageSettings.of(List.of())).whyUnknown(app)).isEqualTo("look-ups are off");
  }

  @Test
  void showsAStoredInspectionWithoutAnotherLookUp() {
    var stored = new AtomicReference<>(InspectedImages.NONE);
    cache.useStoredInspections(stored::get);
    Set<String> amd64 = Set.of("amd64");
    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(cache.uninspected(app, amd64)).hasSize(1);

    Optional<KernelLabel> kernels = KernelLabel.parse("sm_80,compute_90;cuda=12");
    stored.set(InspectedImages.NONE.with(digest, "amd64", kernels));

    assertThat(cache.known(app).orElseThrow())
        .isEqualTo(CUDA_12_4.withKernels("amd64", kernels))
        .isNotEqualTo(CUDA_12_4);
    assertThat(cache.uninspected(app, amd64)).isEmpty();
  }
}
