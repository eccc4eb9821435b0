package io.gpuusher.registry.inspect;

import static io.gpuusher.registry.inspect.Fixtures.TORCH;
import static io.gpuusher.registry.inspect.Fixtures.blob;
import static io.gpuusher.registry.inspect.Fixtures.config;
import static io.gpuusher.registry.inspect.Fixtures.container;
import static io.gpuusher.registry.inspect.Fixtures.digest;
import static io.gpuusher.registry.inspect.Fixtures.file;
import static io.gpuusher.registry.inspect.Fixtures.gzip;
import static io.gpuusher.registry.inspect.Fixtures.hardLink;
import static io.gpuusher.registry.inspect.Fixtures.image;
import static io.gpuusher.registry.inspect.Fixtures.index;
import static io.gpuusher.registry.inspect.Fixtures.join;
import static io.gpuusher.registry.inspect.Fixtures.layout;
import static io.gpuusher.registry.inspect.Fixtures.library;
import static io.gpuusher.registry.inspect.Fixtures.link;
import static io.gpuusher.registry.inspect.Fixtures.store;
import static io.gpuusher.registry.inspect.Fixtures.tar;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.github.luben.zstd.Zstd;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.DockerLogin;
import io.gpuusher.registry.image.FakeRegistry;
import io.gpuusher.registry.image.ImagePull;
import io.gpuusher.registry.image.ImageSettings;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class InspectorTest {
  private static final ImageSelector ANY = new ImageSelector("", "");
  private static final byte[] OLD = tar(file(TORCH, library("sm_70")));
  private static final byte[] NEW = tar(file(TORCH, library("sm_90")));

  private final Inspector inspector = new Inspector(1);
  @TempDir Path folder;

  private static String verdict(Inspector.Result result) {
    return result.inspection().result().map(KernelLabel::toString).orElse("none");
  }

  private String inspect(Path path) {
    return inspect(path, ANY);
  }

  private String inspect(Path path, ImageSelector choice) {
    return verdict(inspector.inspect(path, choice, share -> {}));
  }

  private void assertRefused(Path path, String... words) {
    assertThatThrownBy(() -> inspect(path))
        .isInstanceOf(BadInput.class)
        .hasMessageContainingAll(words);
  }

  private static Arguments row(String name, String expected, byte[]... layers) {
    return argumentSet(name, expected, List.of(layers));
  }

  static Stream<Arguments> images() {
    byte[] usual = container("sm_75", "sm_90");
    return Stream.of(
        row(
            "most containers decide",
            "sm_75,sm_90;cuda=13",
            tar(
                file(
                    TORCH,
                    library(
                        13, usual, container("sm_75", "sm_90", "sm_121a"), container("sm_90"))))),
        row(
            "add-ons and NVIDIA's libraries do not",
            "sm_70;cuda=12",
            OLD,
            tar(
                file("a/libtorch_cuda_linalg.so", library("sm_80")),
                file("libcufftw.so.12", library("sm_75")))),
        row(
            "two copies are alternatives",
            "sm_70,compute_90;cuda=12",
            OLD,
            tar(file("v13/libggml-cuda.so", library(13, container("compute_90"))))),
        row(
            "without a framework the image's own program decides",
            "sm_86;cuda=12",
            tar(
                file("app/solve", library("sm_86")),
                file("usr/local/cuda-12.4/bin/x", library("sm_50")))),
        row(
            "NVIDIA's libraries alone say nothing",
            "none",
            tar(file("libcublas.so.12", library("sm_80")))),
        row(
            "nor does an image that compiles",
            "none",
            tar(file("xla_cuda_plugin.so", library("sm_80")), file("ext.so", library("sm_80")))),
        row("a later layer replaces a file", "sm_90;cuda=12", OLD, NEW),
        row("a layer may come twice", "sm_70;cuda=12", OLD, NEW, OLD),
        row("a file without kernels hides one", "none", OLD, tar(file("./" + TORCH, "cpu"))),
        row("a whiteout hides a file", "none", OLD, tar(file("opt/lib/.wh.libtorch_cuda.so", ""))),
        row("or a folder", "none", OLD, tar(file(".wh.opt", ""))),
        row("but none with a longer name", "sm_70;cuda=12", OLD, tar(file("opt/.wh.li", ""))),
        row(
            "an opaque folder keeps its own layer's files",
            "sm_80;cuda=12",
            OLD,
            tar(file("opt/a/libtorch_cuda.so", library("sm_80")), file("opt/.wh..wh..opq", ""))),
        row(
            "a layer writes through a link",
            "sm_90;cuda=12",
            OLD,
            tar(link("usr/lib", "../opt/lib")),
            tar(file("usr/lib/libtorch_cuda.so", library("sm_90")))),
        row(
            "a link names a library",
            "sm_80;cuda=12",
            tar(
                file("store/1", library("sm_80")),
                file("ext.so", library("sm_50")),
                link(TORCH, "/store/1"))),
        row(
            "a hard link outlives its first name",
            "sm_80;cuda=12",
            tar(file("cache/x", library("sm_80")), hardLink(TORCH, "cache/x")),
            tar(file(".wh.cache", ""))),
        row(
            "a loop that no library is behind does no harm",
            "sm_70;cuda=12",
            OLD,
            tar(link("a", "a"))),
        row(
            "nor does damage that a later layer replaces",
            "sm_90;cuda=12",
            tar(file(TORCH, Arrays.copyOf(library("sm_70"), 130))),
            NEW));
  }

  @ParameterizedTest
  @MethodSource("images")
  void decides(String expected, List<byte[]> layers) throws IOException {
    assertThat(inspect(layout(folder, layers.toArray(byte[][]::new)))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "manifest.json, '', other, manifest.json",
    "manifest.json, '[{', repositories, manifest.json: invalid JSON",
    "oci-layout, '{}', other, index.json is missing"
  })
  void anImageWhoseManifestIsLostGetsNoVerdict(
      String name, String content, String beside, String message) throws IOException {
    Path archive = folder.resolve("image.tar");
    Files.write(archive, tar(file("layer.tar", NEW), file(name, content), file(beside, "{}")));

    assertThatThrownBy(() -> inspect(archive)).hasMessageContaining(message);
  }

  @Test
  void readsZstdAndGzipInSeveralMembers() throws IOException {
    byte[] members =
        join(gzip(Arrays.copyOf(NEW, 600)), gzip(Arrays.copyOfRange(NEW, 600, NEW.length)));

    assertThat(inspect(layout(folder, Zstd.compress(OLD)))).isEqualTo("sm_70;cuda=12");
    assertThat(inspect(layout(folder, Zstd.compress(OLD), members))).isEqualTo("sm_90;cuda=12");
  }

  private static byte[] saved(byte[] top) {
    return tar(
        file("b/layer.tar", top),
        file("a/layer.tar", OLD),
        link("c/layer.tar", "../b/layer.tar"),
        file("config.json", config("amd64", List.of(NEW, OLD, NEW))),
        file(
            "manifest.json",
            """
            [{"Config":"config.json","RepoTags":["app:1"],
              "Layers":["c/layer.tar","a/layer.tar","b/layer.tar"]}]"""));
  }

  @Test
  void readsWhatDockerSavesAndExports() throws IOException {
    Path archive = folder.resolve("saved");

    assertRefused(Files.write(archive, saved(OLD)), digest(NEW), "does not match its digest");
    assertThat(inspect(Files.write(archive, gzip(saved(NEW))))).isEqualTo("sm_90;cuda=12");
    assertThat(inspector.inspect(Files.write(archive, saved(NEW)), ANY, share -> {}).image())
        .isEqualTo(new Image("app:1", "amd64", digest(NEW), ""));
    assertThat(inspect(Files.write(archive, OLD))).isEqualTo("sm_70;cuda=12");
    assertRefused(Files.write(archive, Arrays.copyOf(saved(NEW), 2200)), "cut short");
  }

  @Test
  void readsAFileAndAFolderWhoseLinksLeadOut() throws IOException {
    Path outside = Files.write(folder.resolve("blob"), library("sm_86"));
    Path environment = Files.createDirectory(folder.resolve("env"));
    Files.write(environment.resolve("ext.so"), library("sm_50"));
    Files.createSymbolicLink(environment.resolve("libggml-cuda.so"), outside);

    assertThat(inspect(outside)).isEqualTo("sm_86;cuda=12");
    assertThat(inspect(environment)).isEqualTo("sm_86;cuda=12");
    Files.createSymbolicLink(environment.resolve("liba.so"), Path.of("liba.so"));
    assertRefused(environment, "liba.so leads into a loop of links");
    assertRefused(Files.writeString(outside, "PK\3\4"), "unpack it first");
  }

  @Test
  void asksWhichOfSeveralImagesIsMeant() throws IOException {
    index(
        folder,
        image(folder, "arm64", "1", NEW),
        image(folder, "amd64", "1", OLD),
        image(folder, "amd64", "2", NEW));

    assertRefused(folder, "several images; --tag takes 1, 2");
    assertThat(inspect(folder, new ImageSelector("", "1"))).isEqualTo("sm_70;cuda=12");
    assertThat(inspect(folder, new ImageSelector("arm64", ""))).isEqualTo("sm_90;cuda=12");
    assertThatThrownBy(() -> inspect(folder, new ImageSelector("s390x", "")))
        .hasMessageContaining("--arch takes arm64, amd64");
  }

  @Test
  void findsAPlatformInANestedIndexAndWhereTheIndexStatesNone() throws IOException {
    String arm = image(folder, "arm64", "1", NEW);
    String amd = image(folder, "amd64", "1", OLD);
    String unstatedArm = arm.replace("\"platform\"", "\"ignored\"");
    String unstatedAmd = amd.replace("\"platform\"", "\"ignored\"");

    for (String both :
        List.of(
            nested(arm, amd), nested(unstatedArm, unstatedAmd), nested(nested(arm), nested(amd)))) {
      index(folder, both);
      assertThat(inspect(folder)).isEqualTo("sm_70;cuda=12");
      assertThat(inspect(folder, new ImageSelector("arm64", ""))).isEqualTo("sm_90;cuda=12");
      assertThatThrownBy(() -> inspect(folder, new ImageSelector("s390x", "")))
          .hasMessageContaining("--arch takes arm64, amd64");
    }
    for (String only : List.of(arm, unstatedArm)) {
      assertThat(inspect(index(folder, nested(nested(only))))).isEqualTo("sm_90;cuda=12");
    }
    assertThat(inspect(index(folder, nested(nested(nested(amd)))))).isEqualTo("sm_70;cuda=12");
    assertRefused(index(folder, nested(nested(nested(nested(amd))))), "nest more than 3 deep");
  }

  /** Stores an index of these entries, and returns its own entry, which states no platform. */
  private String nested(String... entries) throws IOException {
    return "{" + store(folder, ("{\"manifests\":" + List.of(entries) + "}").getBytes(UTF_8)) + "}";
  }

  @Test
  void noChangeToALayerGivesAVerdict() throws IOException {
    var random = new Random(18);
    for (byte[] layer : List.of(NEW, gzip(NEW), Zstd.compress(NEW))) {
      layout(folder, OLD, layer);
      for (int round = 0; round < 300; round++) {
        byte[] wrong =
            round % 2 == 0 ? Arrays.copyOf(layer, random.nextInt(layer.length)) : layer.clone();
        if (round % 2 == 1) {
          wrong[random.nextInt(wrong.length)] ^= (byte) (1 + random.nextInt(255));
        }
        Files.write(blob(folder, digest(layer)), wrong);
        assertRefused(folder, "layer " + digest(layer));
      }
    }
  }

  private static byte[] header(byte type, long size) {
    var entry = new TarArchiveEntry("large", type);
    entry.setSize(size);
    byte[] header = new byte[512];
    entry.writeEntryHeader(header);
    return header;
  }

  @Test
  void namesWhatIsWrongWithAnImage() throws IOException {
    assertRefused(
        layout(folder, header(TarConstants.LF_NORMAL, 2L << 30)), "unpacks to more than 1 GiB");
    assertRefused(layout(folder, Arrays.copyOf(gzip(NEW), 90)), "cut short");
    assertRefused(layout(folder, OLD, Arrays.copyOf(NEW, 100)), "cut short");
    assertRefused(
        layout(folder, join(header(TarConstants.LF_GNUTYPE_LONGNAME, 1 << 20), new byte[1 << 20])),
        "header is larger");
    assertRefused(layout(folder, tar(link("a.so", "b"), link("b", "/a.so"))), "a.so", "loop");
    assertRefused(
        layout(folder, tar(file(TORCH, Arrays.copyOf(library("sm_70"), 130)))),
        TORCH,
        "do not add up");
    layout(folder, NEW);
    Files.delete(blob(folder, digest(NEW)));
    assertRefused(folder, "is missing");
  }

  @Test
  void streamsFromARegistryAndReadsASharedLayerOnce() throws IOException {
    byte[] weights = new byte[12 << 20];
    new Random(19).nextBytes(weights);
    byte[] base = tar(file("weights", weights), file(TORCH, library("sm_70")));
    byte[] cut = tar(file("more", weights));
    Map<String, String> tags =
        Map.of(
            "1",
            image(folder, "amd64", "1", base),
            "2",
            image(folder, "amd64", "2", base, NEW),
            "3",
            image(folder, "amd64", "3", cut));
    Vertx vertx = Vertx.vertx();
    try {
      var registry = new FakeRegistry(vertx);
      registry.behave(
          request -> {
            String name = request.path().substring(request.path().lastIndexOf('/') + 1);
            if (tags.containsKey(name)) {
              request.response().end("{\"manifests\":[" + tags.get(name) + "]}");
            } else if (request.path().contains("/blobs/")) {
              FakeRegistry.redirect(request, "/store/" + name);
            } else if (name.equals(digest(cut))) {
              request
                  .response()
                  .putHeader("Content-Length", "" + cut.length)
                  .write(Buffer.buffer(Arrays.copyOf(cut, 5 << 20)))
                  .onComplete(sent -> request.connection().close());
            } else {
              request.response().sendFile(blob(folder, name).toString());
            }
          });
      Function<String, Inspector.Result> pull =
          tag -> {
            ImageRef image = ImageRef.parse(registry.host() + "/app:" + tag).orElseThrow();
            try (ImagePull open =
                ImagePull.start(
                    vertx, ImageSettings.of(List.of(registry.url())), DockerLogin.NONE, image)) {
              return inspector.inspect(open, ANY, share -> {});
            }
          };

      assertThat(verdict(pull.apply("1"))).isEqualTo("sm_70;cuda=12");
      assertThat(verdict(pull.apply("2"))).isEqualTo("sm_90;cuda=12");
      assertThat(registry.seen)
          .filteredOn(seen -> seen.uri().equals("/store/" + digest(base)))
          .hasSize(1);
      assertThatThrownBy(() -> pull.apply("3")).hasMessageContainingAll(digest(cut), "cut short");
    } finally {
      vertx.close().await();
    }
  }
}
