package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.NeedsPrograms;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Builds the Containerfile with buildah, on a base made from this JDK, and runs it. */
@NeedsPrograms("buildah")
class ImageIT {
  /** Like the default base, it has Java and the libraries that Java needs, and no shell. */
  private static final String BASE =
      """
      set -eu
      root=$1/root
      "$2/bin/jlink" --add-modules java.se,jdk.unsupported,jdk.crypto.ec --output "$root/opt/java"
      find "$root/opt/java" -name java -type f -o -name '*.so' | xargs ldd 2>/dev/null |
        grep -o '[[:space:]]/[^ :]* (' | tr -d ' \\t(' | grep -v "^$root" | sort -u | xargs cp --parents -L -t "$root"
      mkdir -m 1777 "$root/tmp"
      printf 'FROM scratch\\nCOPY root /\\nENV PATH=/opt/java/bin\\n' > "$1/Containerfile"
      """;

  @TempDir Path folder;

  @Test
  void theImageRunsTheJarAsAnOrdinaryUser() {
    Path base = folder.resolve("base");
    Command.of("/bin/sh", "-c", BASE, "base", base, System.getProperty("java.home"))
        .run(Chart.LIMIT)
        .orThrow();
    buildah("build", "--tag", "localhost/base", base);

    buildah(
        "build",
        "--pull-never",
        "--build-arg",
        "BASE=localhost/base",
        "--tag",
        "localhost/gpu-usher",
        Chart.ROOT);

    JsonNode config =
        Json.MAPPER
            .readTree(buildah("inspect", "--type", "image", "localhost/gpu-usher"))
            .at("/OCIv1/config");
    assertThat(config.path("User").asString()).isEqualTo("65532:65532");
    String container = buildah("from", "--pull-never", "localhost/gpu-usher").strip();
    JsonNode agent =
        Chart.only("DaemonSet", Chart.objects("--set", "agent.enabled=true"))
            .at("/spec/template/spec/containers/0/command");
    assertThat(run(container, config.path("Entrypoint"), "serve", "--help"))
        .contains("usher serve");
    assertThat(run(container, agent, "agent", "--help")).contains("usher agent");
  }

  private String run(String container, JsonNode entrypoint, String... arguments) {
    Stream<String> words =
        Stream.concat(entrypoint.valueStream().map(JsonNode::asString), Stream.of(arguments));
    return buildah(Stream.concat(Stream.of("run", container, "--"), words).toArray());
  }

  private String buildah(Object... arguments) {
    return Command.of(
            "buildah",
            "--storage-driver=vfs",
            "--root",
            folder.resolve("storage"),
            "--runroot",
            folder.resolve("run"))
        .with(arguments)
        .env("BUILDAH_ISOLATION", "chroot")
        .env("DOCKER_CONFIG", "") // buildah refuses the tests' folder, which holds no login.
        .run(Chart.LIMIT)
        .orThrow();
  }
}
