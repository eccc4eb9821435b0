package io.gpuusher.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.image.Digests;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.io.file.PathUtils;
import tools.jackson.databind.JsonNode;

/**
 * Times {@code usher inspect} on two images with the same base layers, against gzip and tar on
 * those layers.
 */
final class InspectBenchmark {
  private static final int LIBRARY_BYTES = 32 << 20;
  private static final int LIBRARIES_A_LAYER = 32;
  private static final int BASE_LAYERS = 3;
  private static final int SMALL_FILES_A_LAYER = 10_000;
  private static final int CONTAINER_BYTES = 64 << 10;

  private final Path folder;
  private final Random random = new Random(1);
  private final byte[] packedLibrary;
  private long unpackedBytes;

  private InspectBenchmark(Path folder) throws IOException {
    this.folder = folder;
    this.packedLibrary = gzip(library());
  }

  static Report measure(Sizes sizes) {
    try {
      Path folder = Files.createTempDirectory("usher-bench");
      try {
        return new InspectBenchmark(folder).run(sizes.rounds);
      } finally {
        PathUtils.deleteDirectory(folder);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Report run(int rounds) throws IOException {
    Files.createDirectories(folder.resolve("blobs/sha256"));
    List<String> layers = new ArrayList<>();
    for (int i = 0; i < BASE_LAYERS; i++) {
      layers.add(layer("base" + i, LIBRARIES_A_LAYER));
    }
    layout("first", layers);
    layers.add(layer("top", 1));
    layout("second", layers);
    Files.writeString(
        folder.resolve("nodes.json"), "{\"kind\":\"Node\",\"metadata\":{\"name\":\"n\"}}");
    String plain =
        layers.stream()
            .map(digest -> "gzip -dc " + blob(digest) + " | tar -t")
            .collect(joining(" && "));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Series floor = new Series();
    Series usher = new Series();
    for (int round = 0; round < rounds; round++) {
      floor.add(mibASecond("sh", "-c", plain));
      usher.add(
          mibASecond(
              java,
              "-Xmx128m",
              "-XX:+UseSerialGC",
              "-jar",
              Usher.jar().toAbsolutePath().toString(),
              "inspect",
              "first",
              "second",
              "--nodes",
              "nodes.json",
              "-o",
              "json"));
    }
    JsonNode second = Json.read(Files.readAllLines(folder.resolve("out")).get(1)).node();
    if (second.path("libraries").size() != BASE_LAYERS * LIBRARIES_A_LAYER + 1) {
      throw new IllegalStateException("inspect missed some libraries");
    }
    return new Report(
            "Inspecting " + (unpackedBytes >> 20) + " MiB of gzip layers in a 128 MiB heap")
        .row("gzip -dc | tar -t, MiB/s", floor)
        .row("usher inspect, MiB/s", usher)
        .atLeast("inspect over gzip and tar", usher.over(floor), 0.8)
        .atMost(
            "layers read of an image with one new layer",
            new Series().add(second.path("layersRead").asInt()),
            1);
  }

  private double mibASecond(String... command) throws IOException {
    long start = System.nanoTime();
    Process process =
        new ProcessBuilder(command)
            .directory(folder.toFile())
            .redirectOutput(folder.resolve("out").toFile())
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    if (process.onExit().join().exitValue() != 0) {
      throw new IllegalStateException(command[0] + " failed");
    }
    return unpackedBytes / (double) (1 << 20) / ((System.nanoTime() - start) / 1e9);
  }

  /**
   * Returns a synthetic CUDA library. Its first half stands for host code, which is searched byte
   * by byte, and the rest is fat binary containers.
   */
  private byte[] library() {
    ByteBuffer file = ByteBuffer.wrap(noise(LIBRARY_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
    for (int at = LIBRARY_BYTES / 2; at < LIBRARY_BYTES; at += CONTAINER_BYTES) {
      file.position(at).putLong(0x00100001BA55ED50L).putLong(CONTAINER_BYTES - 16);
      file.putInt(2).putInt(64).putLong(CONTAINER_BYTES - 80).put(new byte[48]).putInt(at + 44, 90);
    }
    return file.array();
  }

  /**
   * Returns random bytes that gzip shrinks to about two thirds, like a library with compressed
   * kernels.
   */
  private byte[] noise(int size) {
    byte[] bytes = new byte[size];
    for (int i = 0; i < size; i++) {
      bytes[i] = (byte) random.nextInt(40);
    }
    return bytes;
  }

  /**
   * Writes a layer and returns its digest. To save time, the library is compressed once and each
   * copy is a gzip member of its own.
   */
  private String layer(String name, int libraries) throws IOException {
    Path draft = folder.resolve("draft");
    MessageDigest hash = Digests.hashFor("sha256:");
    try (OutputStream out = new DigestOutputStream(Files.newOutputStream(draft), hash)) {
      for (int i = 0; i < libraries; i++) {
        out.write(gzip(header(name + "/lib" + i + ".so", LIBRARY_BYTES)));
        out.write(packedLibrary);
      }
      var small = new ByteArrayOutputStream();
      for (int i = 0; i < SMALL_FILES_A_LAYER; i++) {
        small.write(
            header(name + "/site-packages/package" + i / 100 + "/module" + i + ".py", 1024));
        small.write(noise(1024));
      }
      small.write(new byte[1024]);
      out.write(gzip(small.toByteArray()));
      unpackedBytes += (long) libraries * LIBRARY_BYTES + small.size();
    }
    String digest = "sha256:" + HexFormat.of().formatHex(hash.digest());
    Files.move(draft, folder.resolve(blob(digest)));
    return digest;
  }

  private void layout(String name, List<String> layers) throws IOException {
    String config = store("{\"os\":\"linux\",\"architecture\":\"amd64\"}");
    List<String> descriptors = layers.stream().map(InspectBenchmark::descriptor).toList();
    String manifest = store("{\"config\":" + config + ",\"layers\":" + descriptors + "}");
    Path layout = Files.createDirectory(folder.resolve(name));
    Files.createSymbolicLink(layout.resolve("blobs"), folder.resolve("blobs"));
    Files.writeString(layout.resolve("oci-layout"), "{}");
    Files.writeString(layout.resolve("index.json"), "{\"manifests\":[" + manifest + "]}");
  }

  private String store(String document) throws IOException {
    byte[] hash = Digests.hashFor("sha256:").digest(document.getBytes(UTF_8));
    String digest = "sha256:" + HexFormat.of().formatHex(hash);
    Files.writeString(folder.resolve(blob(digest)), document);
    return descriptor(digest);
  }

  private static String descriptor(String digest) {
    return "{\"digest\":\"" + digest + "\"}";
  }

  private static String blob(String digest) {
    return "blobs/" + digest.replace(':', '/');
  }

  private static byte[] header(String path, int size) {
    var entry = new TarArchiveEntry(path);
    entry.setSize(size);
    byte[] header = new byte[512];
    entry.writeEntryHeader(header);
    return header;
  }

  private static byte[] gzip(byte[] plain) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    }
    return bytes.toByteArray();
  }
}
