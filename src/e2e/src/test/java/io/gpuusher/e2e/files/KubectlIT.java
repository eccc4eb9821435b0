package io.gpuusher.e2e.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.SandboxException;
import io.gpuusher.sandbox.Tool;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Compares Usher's reading and writing of manifests with the real kubectl's, which needs no server
 * for that.
 */
class KubectlIT {
  private static final Duration LIMIT = Duration.ofMinutes(2);
  private static final String HEAD =
      "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n";
  private static final String GPU_TEMPLATE =
      "template: {spec: {containers: [{name: c, args: [--dtype=bfloat16], resources: {limits: {nvidia.com/gpu: 1}}}]}}\n";
  private static final List<String> ODD_VALUES =
      List.of(
          "[y, n, yEs, On, NO, ~, Null, nil, '', 'on', \"1\", =, 1:30, 2001-01-01, 1.2.3, _1]",
          "[010, 08, 0x1F, -0x1, 0o7, 0b11, 1_000, +1, .5, 5., 1e3, 1e-4, 0.0000001, 12.10, 1e999]",
          "[!!int '1', !!str 1, !!float 1, !other 1, !!str yes]",
          "\tafter a tab\t# and before one",
          "{a:\tb\tc,\n\t d:\t'e\tf'}",
          "|\t\n  a\tb\n  \t c\n",
          ">-\n  folded\n  text\n\n   indented\tline\n  end",
          "\"\\L\\P\\N\\_\\'\\\t\\e\\U0001F600 \\\n  on\"",
          "'a\u2028  b\u0085  c\u00A0: \ud83d\ude00'",
          "{a: 1, <<: [{a: 2}, {a: 3, b: 3}], b: 4, '<<': 5}",
          "{a: 1, a: 2, b: &b [x], c: *b, d: , e: http://a:1/b}");

  @TempDir Path folder;

  private String kubectl(byte[] file, String format) throws IOException {
    return Tool.KUBECTL
        .command(
            "label",
            "--local",
            "seen=yes",
            "-o",
            format,
            "-f",
            Files.write(folder.resolve("kubectl-input"), file))
        .with("--server", "http://127.0.0.1:" + Loopback.freePort())
        .env("KUBECONFIG", Files.writeString(folder.resolve("kubeconfig"), ""))
        .run(LIMIT)
        .orThrow();
  }

  private JsonNode theirs(byte[] file) throws IOException {
    return Json.MAPPER.readTree(kubectl(file, "json")).get("data");
  }

  private static JsonNode ours(byte[] file) {
    return Documents.parse(TextFiles.decode(file)).get(0).root().node().get("data");
  }

  private static void assertSame(JsonNode actual, JsonNode expected) {
    assertThat(
            actual.equals(
                (a, b) ->
                    ((a.isNumber() && b.isNumber())
                            ? a.doubleValue() == b.doubleValue()
                            : a.equals(b))
                        ? 0
                        : 1,
                expected))
        .as("%s is %s", actual, expected)
        .isTrue();
  }

  private static String odd() {
    return HEAD
        + "data:\n"
        + IntStream.range(0, ODD_VALUES.size())
            .mapToObj(at -> " v" + at + ": " + ODD_VALUES.get(at) + "\n")
            .collect(joining());
  }

  private Command usher(String heap, Object... arguments) {
    return ShippedJar.command("-Xmx" + heap).with(arguments).with("--no-lookups");
  }

  @Test
  void whatItAcceptsMeansTheSame() throws IOException {
    for (byte[] file :
        List.of(
            odd().getBytes(UTF_8),
            ("\uFEFF" + odd().replace("\n", "\r\n")).getBytes(UTF_8),
            ("\uFEFF" + odd()).getBytes(UTF_16LE),
            ("\uFEFF" + odd()).getBytes(UTF_16BE),
            (HEAD + "data: caf\u00e9 noir").getBytes(ISO_8859_1))) {
      assertSame(ours(file), theirs(file));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\"open",
        "[a",
        "a: b",
        "*none",
        "{<<: 1}",
        "{~: a}",
        "\"\\q\"",
        "\u0007",
        "@a",
        "{{ .Values.a }}"
      })
  void whatItRejectsGetsItsLine(String value) {
    byte[] file = (HEAD + "data: " + value).getBytes(UTF_8);

    assertThatThrownBy(() -> theirs(file))
        .isInstanceOf(SandboxException.class)
        .hasMessageContaining("error parsing");
    assertThatThrownBy(() -> ours(file))
        .isInstanceOf(BadInput.class)
        .hasMessageStartingWith("line 4: ");
  }

  /** Texts of every character that YAML treats specially, as kubectl writes them. */
  private byte[] writtenByKubectl() throws IOException {
    int[] characters =
        "ay01e.  \t\n\n\r:-#'\"\\[{,&*!|>%\u0085\u00A0\u2028\u2029\uFEFF\ud83d\ude00"
            .codePoints()
            .toArray();
    var random = new Random(5);
    ObjectNode object = (ObjectNode) Documents.parse(HEAD + GPU_TEMPLATE).get(0).root().node();
    for (int value = 0; value < 3000; value++) {
      int[] text =
          random
              .ints(random.nextInt(value % 10 == 0 ? 200 : 6), 0, characters.length)
              .map(at -> characters[at])
              .toArray();
      object.withArray("data").add(new String(text, 0, text.length));
    }
    return kubectl(object.toString().getBytes(UTF_8), "yaml").getBytes(UTF_8);
  }

  @Test
  void whatItWritesIsRead() throws IOException {
    byte[] file = writtenByKubectl();

    assertThat(ours(file)).containsExactlyElementsOf(theirs(file));
  }

  @Test
  void addingTheAffinityChangesNoValue() throws IOException {
    Path nodes =
        Files.writeString(folder.resolve("nodes.json"), NodeJson.a100("a", 1).json().toString());
    byte[] yaml = (odd() + GPU_TEMPLATE).getBytes(UTF_8);
    for (byte[] file : List.of(yaml, kubectl(yaml, "json").getBytes(UTF_8), writtenByKubectl())) {
      Path manifest = Files.write(folder.resolve("manifest"), file);

      String rewritten =
          usher("256m", "explain", "--with-affinity", "-f", manifest, "--nodes", nodes)
              .run(LIMIT)
              .orThrow();

      assertThat(rewritten).contains("nodeAffinity");
      assertThat(theirs(rewritten.getBytes(UTF_8))).containsExactlyElementsOf(theirs(file));
    }
  }

  @Test
  void aDumpMayBeLargerThanTheHeap() throws IOException {
    Path dump = folder.resolve("dump.yaml");
    String variables = "    - {name: A_VARIABLE, value: " + "v".repeat(200) + "}\n";
    try (Writer out = Files.newBufferedWriter(dump)) {
      out.write("apiVersion: v1\nitems:\n- " + NodeJson.a100("a", 8).json() + "\n");
      for (int pod = 0; pod < 5000; pod++) {
        out.write(
            "- kind: Pod\n  metadata: {name: p"
                + pod
                + "}\n  spec:\n   containers:\n   - resources: {limits: {nvidia.com/gpu: 1}}\n     env:\n"
                + (" " + variables).repeat(50));
      }
      out.write("kind: List\n");
    }

    assertThat(Files.size(dump)).isGreaterThan(48 << 20);
    assertThat(usher("48m", "explain", "p4999", "--nodes", dump).run(LIMIT).out())
        .startsWith("Pod default/p4999 ");
    assertThat(usher("48m", "explain", "-f", dump, "--nodes", dump).run(LIMIT).err())
        .startsWith("usher: " + dump + ": too large for a heap of");
  }
}
