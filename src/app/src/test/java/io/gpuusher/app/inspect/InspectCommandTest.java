package io.gpuusher.app.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.gpuusher.app.Main;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.image.Digests;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class InspectCommandTest {
  private static final String NODES =
      """
      kind: List
      items:
        - kind: Node
          metadata:
            name: l4
            labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/cuda.driver-version.full: 550.54.15}
          status: {allocatable: {nvidia.com/gpu: "1"}}
        - kind: Node
          metadata:
            name: t4
            labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/cuda.driver-version.full: 550.54.15}
          status: {allocatable: {nvidia.com/gpu: "1"}}
      """;

  private record Run(int status, String out, String err) {}

  private final Map<String, byte[]> documents = new ConcurrentHashMap<>();
  private final List<String> asked = new CopyOnWriteArrayList<>();
  private final HttpServer registry =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final String image = "127.0.0.1:" + registry.getAddress().getPort() + "/app:1";
  @TempDir Path folder;

  InspectCommandTest() throws IOException {}

  @BeforeEach
  void start() throws IOException {
    registry.createContext(
        "/",
        exchange -> {
          String name = exchange.getRequestURI().getPath().replaceFirst(".*/", "");
          asked.add(name);
          byte[] body = documents.getOrDefault(name, new byte[1]);
          exchange.sendResponseHeaders(documents.containsKey(name) ? 200 : 404, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    registry.start();
    Files.writeString(folder.resolve("nodes.yaml"), NODES);
    configure("[]");
    podRuns("[train]");
  }

  @AfterEach
  void stop() {
    registry.stop(0);
  }

  private void configure(String rules) throws IOException {
    Files.writeString(
        folder.resolve("usher.yaml"),
        "images:\n  registries: ['http://%s']\n  rules: %s"
            .formatted(image.replace("/app:1", ""), rules));
  }

  private void podRuns(String command) throws IOException {
    Files.writeString(
        folder.resolve("pod.yaml"),
        """
        kind: Pod
        metadata: {name: train}
        spec:
          containers:
            - {name: a, image: "%s", command: %s, resources: {limits: {nvidia.com/gpu: 1}}}
        """
            .formatted(image, command));
  }

  /** Returns a library that holds one cubin for this target. */
  private static byte[] library(int target, int cudaMajor) {
    ByteBuffer file = ByteBuffer.allocate(512).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(0x00100001BA55ED50L).putLong(64).putInt(2).putInt(64).putInt(16 + 28, target);
    return file.put(100, ("libcudart.so." + cudaMajor).getBytes(UTF_8)).array();
  }

  private String put(byte[] content) {
    String digest =
        "sha256:" + HexFormat.of().formatHex(Digests.hashFor("sha256:").digest(content));
    documents.put(digest, content);
    return digest;
  }

  /**
   * Pushes an image whose name suggests a PyTorch build that runs on both nodes, and returns its
   * layer's digest.
   */
  private String push(int target, String label) {
    byte[] tar = new byte[2048];
    var entry = new TarArchiveEntry("lib/libtorch_cuda.so");
    entry.setSize(512);
    entry.setModTime(0);
    entry.writeEntryHeader(tar);
    System.arraycopy(library(target, 12), 0, tar, 512, 512);
    String layer = put(tar);
    String config =
        """
        {"os":"linux","architecture":"amd64","rootfs":{"diff_ids":["%s"]},
         "history":[{"created_by":"RUN pip install torch==2.5.1"}],
         "config":{"Env":["CUDA_VERSION=12.4.1"],"Labels":{"gpu-usher.io/kernels":"%s"}}}"""
            .formatted(layer, label);
    documents.put(
        "1",
        "{\"config\":{\"digest\":\"%s\"},\"layers\":[{\"digest\":\"%s\"}]}"
            .formatted(put(config.getBytes(UTF_8)), layer)
            .getBytes(UTF_8));
    return layer;
  }

  private Run usher(String line) {
    var out = new StringWriter();
    var err = new StringWriter();
    String[] arguments =
        Arrays.stream((line + " --nodes @nodes.yaml --config @usher.yaml").split(" ", -1))
            .map(word -> word.replace("@", folder + "/"))
            .toArray(String[]::new);
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), arguments);
    return new Run(status, out.toString(), err.toString().replace(folder + "/", ""));
  }

  private String explain(String options) {
    Run run = usher("explain -f @pod.yaml" + options);
    assertThat(run.status()).as(run.err()).isZero();
    return run.out();
  }

  @Test
  void tellsWhereAnImageRuns() {
    push(86, "");
    JsonNode json = Json.read(usher("inspect -o json " + image).out()).node();

    assertThat(json.path("cudaMajor").asInt()).isEqualTo(12);
    assertThat(json.path("cudaArchs")).hasToString("[\"sm_86\"]");
    assertThat(json.at("/libraries/0/decides").asBoolean()).isTrue();
    assertThat(json.path("runsOn").toString()).contains("\"L4\"").doesNotContain("\"A100\"");
    assertThat(
            json.path("nodes")
                .valueStream()
                .map(it -> it.path("names") + it.path("verdict").asString()))
        .containsExactly("[\"l4\"]runs", "[\"t4\"]fails");
  }

  @Test
  void theStatusTellsAFleetThatFailsFromBadInput() throws IOException {
    Files.write(folder.resolve("new.so"), library(86, 13));
    Files.writeString(folder.resolve("cpu.so"), "no kernels are here");

    assertThat(usher("inspect @new.so").status()).isEqualTo(1);
    assertThat(usher("inspect @new.so").out())
        .contains("CUDA 13", "driver 550, which supports 12.4");
    assertThat(usher("inspect @cpu.so -o json").out())
        .contains("\"cudaMajor\":null,\"cudaArchs\":[],\"libraries\":[]");
    assertThat(usher("inspect @lost.tar").status()).isEqualTo(2);
    assertThat(usher("inspect " + image).err()).contains("404: no such image");
  }

  @Test
  void thePrintedLabelOutranksTheCatalogueWithoutADownload() throws IOException {
    String layer = push(86, "");
    assertThat(explain("")).doesNotContain("NoKernelImage");
    String label =
        usher("inspect " + image).out().replaceFirst("(?s).*gpu-usher.io/kernels=(\\S+).*", "$1");

    push(86, label);
    asked.clear();
    assertThat(explain("")).contains("NoKernelImage", "sm_86", "12.4");
    assertThat(asked).doesNotContain(layer);

    podRuns("[sh, -c, 'pip install torch==2.6.0 && train']");
    assertThat(explain("")).doesNotContain("NoKernelImage");
    podRuns("[train]");

    push(75, label);
    assertThat(explain("")).as("a label that was inherited").doesNotContain("NoKernelImage");
    push(86, "sm_9999;cuda=x");
    assertThat(explain("")).doesNotContain("NoKernelImage");
  }

  @Test
  void thePrintedRuleIsASetting() throws IOException {
    push(86, "");
    configure(
        usher("inspect " + image)
            .out()
            .lines()
            .filter(line -> line.matches(" +(- match|needs):.*"))
            .collect(joining("\n", "\n", "\n")));

    assertThat(explain(" --all")).contains("NoKernelImage", "images.rules");
  }

  @Test
  void explainInspectsWhenAsked() {
    push(86, "sm_75");

    assertThat(explain(" --inspect")).contains("NoKernelImage", "sm_86");
  }
}
