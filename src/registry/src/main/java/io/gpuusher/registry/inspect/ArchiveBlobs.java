package io.gpuusher.registry.inspect;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.GuardedHttp;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;

/**
 * Reads an image from a tar file. The file may be compressed, so it cannot be read at random, and
 * its manifest usually comes last. A first pass therefore keeps the JSON documents in memory, and a
 * second pass reads the layers.
 */
final class ArchiveBlobs implements LocalBlobs {
  private static final long MAX_KEPT_BYTES = 16 << 20;
  private static final int ENTRY_BYTES = 150;

  /**
   * The names that occur in an image archive. Other files are not kept, since the tar file may not
   * be an image at all.
   */
  private static final Pattern PART =
      Pattern.compile(
          "oci-layout|repositories|(blobs/\\w+/|sha256:)?[0-9a-f]{64,128}.{0,16}|[^/]{1,128}\\.(json|tar.*|tgz)|[^/]{1,128}/layer\\.tar");

  private final Path file;
  private final Map<String, byte[]> documents = new HashMap<>();
  private final Map<String, Long> sizes = new HashMap<>();

  /**
   * The targets of links, by name. {@code docker save} writes a repeated layer as a link to its
   * first copy.
   */
  private final Map<String, String> links = new HashMap<>();

  private long keptBytes;

  private ArchiveBlobs(Path file) {
    this.file = file;
  }

  static ArchiveBlobs index(Path file) throws IOException {
    var archive = new ArchiveBlobs(file);
    archive.pass(archive::note);
    return archive;
  }

  private void pass(Tar.Visitor visitor) throws IOException {
    try (InputStream stored = Files.newInputStream(file);
        InputStream in = Tar.decompress(stored)) {
      Tar.read(in, Long.MAX_VALUE, visitor);
    }
  }

  private void note(TarArchiveEntry entry, InputStream content) throws IOException {
    String name = plain(entry.getName());
    if (entry.isDirectory() || !PART.matcher(name).matches()) {
      return;
    }
    keptBytes += ENTRY_BYTES + name.length() + entry.getLinkName().length();
    if (entry.isSymbolicLink() || entry.isLink()) {
      links.put(name, plain(entry.getLinkName()));
    } else {
      sizes.put(name, entry.getSize());
      if (entry.getSize() <= GuardedHttp.MAX_BODY_BYTES) {
        byte[] bytes = content.readAllBytes();
        if (name.endsWith(".json") || (bytes.length > 0 && bytes[0] == '{')) {
          documents.put(name, bytes);
          keptBytes += bytes.length;
        }
      }
    }
    if (keptBytes > MAX_KEPT_BYTES) {
      throw new BadInput("its manifests and configs pass 16 MiB");
    }
  }

  private static String plain(String name) {
    return name.replaceFirst("^\\.{1,2}/", "");
  }

  private String real(String name) {
    return links.getOrDefault(plain(name), plain(name));
  }

  @Override
  public OptionalLong size(String name) {
    Long size = sizes.get(real(name));
    return size == null ? OptionalLong.empty() : OptionalLong.of(size);
  }

  @Override
  public byte[] document(String name) {
    byte[] bytes = documents.get(real(name));
    if (bytes == null) {
      throw size(name).isEmpty() ? LocalBlobs.missing(name) : LocalBlobs.tooLarge(name);
    }
    return bytes;
  }

  @Override
  public void read(List<Layer> layers, BiConsumer<Layer, InputStream> reader) throws IOException {
    Map<String, Layer> wanted = new HashMap<>();
    layers.forEach(layer -> wanted.put(real(layer.name()), layer));
    if (!wanted.isEmpty()) {
      pass(
          (entry, content) ->
              Optional.ofNullable(wanted.remove(plain(entry.getName())))
                  .ifPresent(layer -> reader.accept(layer, content)));
    }
  }
}
