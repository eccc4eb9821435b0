package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.GuardedHttp;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ImageReaderTest extends CacheFixture {
  private static String entry(String digest, String os, String architecture) {
    return """
        {"digest":"%s","platform":{"os":"%s","architecture":"%s"}}"""
        .formatted(digest, os, architecture);
  }

  @Test
  void readsEachWantedLinuxPlatformThatTheRegistryHolds() {
    architectures = Set.of("amd64", "arm64", "s390x");
    String arm = registry.push("arm", "arm64", "CUDAARCHS=80", "CUDAARCHS=90", "TOKEN=secret");
    String absent = "sha256:" + "0".repeat(64);
    registry.put(
        "multi",
        "{\"manifests\":%s}"
            .formatted(
                List.of(
                    entry(arm, "windows", "amd64"),
                    entry(digest, "linux", "amd64"),
                    entry(arm, "linux", "arm64"),
                    entry(absent, "linux", "s390x"),
                    entry("none", "unknown", "unknown"))));

    assertThat(read(registry.image("app:multi")).orElseThrow().envByArchitecture())
        .isEqualTo(
            Map.of("amd64", Map.of("CUDA_VERSION", "12.4.1"), "arm64", Map.of("CUDAARCHS", "90")));
  }

  @Test
  void namesTheArchitectureThatAnImageLacks() {
    registry.put("x86", "{\"manifests\":[%s]}".formatted(entry(digest, "linux", "amd64")));
    architectures = Set.of("arm64");

    assertThat(read(registry.image("app:x86")).map(ImageConfig::architectures))
        .contains(Set.of("amd64"));
    assertThat(registry.seen).hasSize(1);
  }

  @Test
  void readsAnEntryThatNamesNoPlatform() {
    registry.put("bare", "{\"manifests\":[{\"digest\":\"%s\"}]}".formatted(digest));

    assertThat(read(registry.image("app:bare"))).contains(CUDA_12_4);
  }

  @Test
  void readsNestedIndexesToABoundedDepth() {
    String arm = registry.push("arm", "arm64", "CUDAARCHS=90");
    String inner =
        registry.put(
            "1",
            "{\"manifests\":[%s,%s]}"
                .formatted(entry(digest, "linux", "amd64"), entry(arm, "linux", "arm64")));
    for (int depth = 2; depth <= 4; depth++) {
      inner = registry.put("" + depth, "{\"manifests\":[{\"digest\":\"%s\"}]}".formatted(inner));
    }

    architectures = Set.of("amd64");
    assertThat(read(registry.image("app:3")))
        .contains(CUDA_12_4.builtFor(Set.of("amd64", "arm64")));
    architectures = Set.of("arm64");
    assertThat(read(registry.image("app:3")).orElseThrow().envByArchitecture())
        .containsOnlyKeys("amd64", "arm64");
    assertThat(failureOf(registry.image("app:4"))).endsWith("nest more than 3 deep");
  }

  @Test
  void asksTheMirrorUnderItsPathForAShortName() {
    cache =
        cache(
            new ImageSettings(
                List.of("docker.io"),
                Map.of("docker.io", registry.url() + "/hub"),
                Optional.empty()));

    assertThat(read(ImageRef.parse("python:1").orElseThrow())).contains(CUDA_12_4);
    assertThat(registry.seen.get(0).uri()).isEqualTo("/v2/hub/library/python/manifests/1");
  }

  static Stream<Arguments> badManifests() {
    return Stream.of(
        argumentSet("a login page", "<html>", "manifest is not JSON"),
        argumentSet("nothing", "", "manifest is not JSON"),
        argumentSet(
            "a million entries",
            "{\"manifests\":[" + "{},".repeat(1 << 20) + "{}]}",
            "too many values"),
        argumentSet("deep nesting", "[".repeat(100_000), "manifest is not JSON"),
        argumentSet("schema 1", "{\"fsLayers\":[]}", "not an OCI or Docker schema 2 image"),
        argumentSet("an empty index", "{\"manifests\":[]}", "no Linux image"),
        argumentSet("a path for a digest", "{\"config\":{\"digest\":\"../x\"}}", "neither sha256"),
        argumentSet("an object for a digest", "{\"config\":{\"digest\":{}}}", "neither sha256"),
        argumentSet("too large", " ".repeat(GuardedHttp.MAX_BODY_BYTES + 1), "more than 4 MiB"));
  }

  @ParameterizedTest(name = "{argumentSetName}")
  @MethodSource("badManifests")
  void namesWhatIsWrongWithAManifest(String manifest, String reason) {
    registry.put("bad", manifest);

    assertThat(failureOf(registry.image("app:bad"))).contains(reason);
  }

  @Test
  void refusesContentThatDoesNotMatchItsDigest() {
    registry.put(digest, "{\"manifests\":[]}");

    assertThat(failureOf(registry.image("app@" + digest))).endsWith("does not match " + digest);
  }

  @Test
  void boundsTheVariables() {
    registry.push("big", "amd64", "NVIDIA_REQUIRE_CUDA=" + "x".repeat(40_000));

    assertThat(failureOf(registry.image("app:big"))).contains("exceed 32 KiB");
  }

  @Test
  void givesUpOnEndlessRedirects() {
    registry.behave(request -> FakeRegistry.redirect(request, "again"));

    assertThat(failureOf(app)).contains("redirected more than 5 times");
  }

  @Test
  void reportsADroppedConnection() {
    registry.behave(request -> request.connection().close());

    assertThat(failureOf(app)).startsWith("cannot reach " + registry.host());
  }
}
