package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.gpuusher.registry.image.Digests;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Builds small libraries, layers and images. */
public final class Fixtures {
  public static final String TORCH = "opt/lib/libtorch_cuda.so";

  /** An entry of a layer. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Item(String path, byte type, String target, byte[] content) {}

  private Fixtures() {}

  static byte[] container(String... targets) {
    ByteBuffer out = ByteBuffer.allocate(16 + 104 * targets.length).order(ByteOrder.LITTLE_ENDIAN);
    out.putInt(0xBA55ED50).putShort((short) 1).putShort((short) 16).putLong(out.capacity() - 16);
    for (int i = 0; i < targets.length; i++) {
      String target = targets[i];
      int at = 16 + 104 * i;
      out.putShort(at, (short) (target.startsWith("sm") ? 2 : target.startsWith("lto") ? 8 : 1))
          .putInt(at + 4, 64)
          .putLong(at + 8, 40)
          .putInt(at + 28, Integer.parseInt(target.replaceAll("\\D", "")))
          .putLong(
              at + 40, target.endsWith("a") ? 0x100011 : target.endsWith("f") ? 0x200011 : 0x11);
    }
    return out.array();
  }

  static byte[] library(int cudaMajor, byte[]... containers) {
    byte[] header = Arrays.copyOf(("\177ELF libcudart.so." + cudaMajor).getBytes(UTF_8), 64);
    return join(header, join(containers), new byte[40]);
  }

  public static byte[] library(String... targets) {
    return library(12, container(targets));
  }

  static byte[] join(byte[]... parts) {
    var out = new ByteArrayOutputStream();
    Arrays.stream(parts).forEach(out::writeBytes);
    return out.toByteArray();
  }

  public static Item file(String path, byte[] content) {
    return new Item(path, TarConstants.LF_NORMAL, "", content);
  }

  public static Item file(String path, String text) {
    return file(path, text.getBytes(UTF_8));
  }

  static Item link(String path, String target) {
    return new Item(path, TarConstants.LF_SYMLINK, target, new byte[0]);
  }

  static Item hardLink(String path, String target) {
    return new Item(path, TarConstants.LF_LINK, target, new byte[0]);
  }

  public static byte[] tar(Item... items) {
    var bytes = new ByteArrayOutputStream();
    try (var out = new TarArchiveOutputStream(bytes)) {
      out.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (Item item : items) {
        var entry = new TarArchiveEntry(item.path(), item.type());
        entry.setLinkName(item.target());
        entry.setSize(item.content().length);
        entry.setModTime(0);
        out.putArchiveEntry(entry);
        out.write(item.content());
        out.closeArchiveEntry();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static byte[] gzip(byte[] plain) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var out = new GZIPOutputStream(bytes)) {
      out.write(plain);
    }
    return bytes.toByteArray();
  }

  static String digest(byte[] content) {
    return "sha256:" + HexFormat.of().formatHex(Digests.hashFor("sha256:").digest(content));
  }

  static String config(String architecture, List<byte[]> layers) {
    return "{\"os\":\"linux\",\"architecture\":\"%s\",\"rootfs\":{\"diff_ids\":[%s]}}"
        .formatted(
            architecture, layers.stream().map(it -> '"' + digest(it) + '"').collect(joining(",")));
  }

  static Path blob(Path layout, String digest) {
    return layout.resolve("blobs/" + digest.replace(':', '/'));
  }

  /** Stores a blob, and gives the members of its descriptor. */
  static String store(Path layout, byte[] content) throws IOException {
    Files.createDirectories(layout.resolve("blobs/sha256"));
    Files.write(blob(layout, digest(content)), content);
    return "\"digest\":\"%s\",\"size\":%d".formatted(digest(content), content.length);
  }

  /** Stores an image, and gives its entry for an index. */
  static String image(Path layout, String architecture, String tag, byte[]... layers)
      throws IOException {
    List<String> descriptors = new ArrayList<>();
    for (byte[] layer : layers) {
      descriptors.add("{" + store(layout, layer) + "}");
    }
    String config = store(layout, config(architecture, List.of(layers)).getBytes(UTF_8));
    String manifest = "{\"config\":{%s},\"layers\":%s}".formatted(config, descriptors);
    return """
        {%s,"platform":{"os":"linux","architecture":"%s"},
         "annotations":{"org.opencontainers.image.ref.name":"%s"}}"""
        .formatted(store(layout, manifest.getBytes(UTF_8)), architecture, tag);
  }

  static Path index(Path layout, String... images) throws IOException {
    Files.writeString(layout.resolve("oci-layout"), "{}");
    Files.writeString(layout.resolve("index.json"), "{\"manifests\":" + List.of(images) + "}");
    return layout;
  }

  static Path layout(Path folder, byte[]... layers) throws IOException {
    return index(folder, image(folder, "amd64", "1", layers));
  }
}
