package io.gpuusher.registry.image;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.image.ImageConfig;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommandAndHistoryTest extends CacheFixture {
  private static final String TORCH = "RUN /bin/sh -c pip install torch==2.4.0 # buildkit";

  private String push(String architecture, String config, List<String> history) {
    String lines = history.stream().map("{\"created_by\":\"%s\"}"::formatted).collect(joining(","));
    String blob =
        """
        {"os":"linux","architecture":"%s","config":%s,"history":[%s]}"""
            .formatted(architecture, config, lines);
    return registry.put(
        "1", "{\"config\":{\"digest\":\"%s\"}}".formatted(registry.put("config", blob)));
  }

  @Test
  void keepsTheCommandAndTheInstalls() {
    push(
        "amd64",
        """
        {"Entrypoint":["vllm","serve"],"Cmd":null,"Labels":{"created_by":"pip install x"}}""",
        List.of("RUN apt-get install git", TORCH, "ENV A=b"));

    assertThat(read(app))
        .contains(
            new ImageConfig(
                Map.of("amd64", Map.of()),
                List.of("vllm", "serve"),
                List.of(),
                List.of(TORCH),
                Set.of("amd64")));
  }

  @Test
  void keepsTheNewestOfALongHistory() {
    List<String> history = IntStream.range(0, 100_000).mapToObj(n -> "pip install p" + n).toList();
    push("amd64", "{}", history);

    List<String> installs = read(app).orElseThrow().installs();
    assertThat(installs).isEqualTo(history.subList(100_000 - installs.size(), 100_000));
    assertThat(String.join("", installs))
        .hasSizeBetween(ImageHistory.MAX_CHARS / 2, ImageHistory.MAX_CHARS);
  }

  @Test
  void keepsNoInstallFromBeforeOneThatIsTooLong() {
    push("amd64", "{}", List.of(TORCH, "pip install " + "x".repeat(50_000), "pip install six"));

    assertThat(read(app).orElseThrow().installs()).containsExactly("pip install six");
  }

  @Test
  void leavesOutALongCommandWhole() {
    String cmd = Collections.nCopies(5000, "\"word\"").toString();
    push("amd64", "{\"Entrypoint\":[\"sh\"],\"Cmd\":%s}".formatted(cmd), List.of());

    assertThat(read(app))
        .contains(new ImageConfig(Map.of("amd64", Map.of())).builtFor(Set.of("amd64")));
  }

  @Test
  void prefersAmd64WheneverItIsRead() {
    String entry = "{\"digest\":\"%s\",\"platform\":{\"os\":\"linux\",\"architecture\":\"%s\"}}";
    List<String> entries =
        Stream.of("arm64", "amd64", "s390x")
            .map(cpu -> entry.formatted(push(cpu, "{\"Cmd\":[\"" + cpu + "\"]}", List.of()), cpu))
            .toList();
    registry.put("1", "{\"manifests\":%s}".formatted(entries));

    architectures = Set.of("arm64");
    assertThat(read(app).orElseThrow().cmd()).containsExactly("arm64");
    architectures = Set.of("amd64", "s390x");
    assertThat(read(app).orElseThrow().cmd()).containsExactly("amd64");
  }
}
