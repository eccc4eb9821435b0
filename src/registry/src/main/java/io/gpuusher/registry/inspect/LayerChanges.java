package io.gpuusher.registry.inspect;

import io.gpuusher.format.json.BadInput;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/**
 * The changes that one layer makes to the file system, cached so that a layer shared by several
 * images is read only once. Any file can replace a library of a lower layer, so every path is kept,
 * in compressed form.
 */
final class LayerChanges {
  static final int MAX_BYTES = 24 << 20;

  enum Kind {
    WHITEOUT,
    OPAQUE,
    FOLDER,
    FILE,
    BINARY,
    LINK,
    HARD_LINK
  }

  private static final List<Kind> KINDS = List.of(Kind.values());

  private final byte[] entries;
  private final List<Binary> binaries;

  private LayerChanges(byte[] entries, List<Binary> binaries) {
    this.entries = entries;
    this.binaries = binaries;
  }

  int bytes() {
    return entries.length + binaries.stream().mapToInt(LayerChanges::bytesOf).sum();
  }

  private static int bytesOf(Binary binary) {
    return binary.bytes() + binary.library().path().length();
  }

  static BadInput tooMany() {
    return new BadInput("its files are too many: their names, compressed, pass 24 MiB");
  }

  /**
   * Applies the layer. Whiteouts are applied first, because they hide only the files of lower
   * layers.
   */
  void applyTo(FileTree tree) throws IOException {
    apply(tree, true);
    apply(tree, false);
  }

  private void apply(FileTree tree, boolean whiteouts) throws IOException {
    Iterator<Binary> next = binaries.iterator();
    try (var in =
        new DataInputStream(
            new BufferedInputStream(new InflaterInputStream(new ByteArrayInputStream(entries))))) {
      for (int ordinal = in.read(); ordinal >= 0; ordinal = in.read()) {
        Kind kind = KINDS.get(ordinal);
        String path = in.readUTF();
        String target = in.readUTF();
        if (whiteouts == (kind == Kind.WHITEOUT || kind == Kind.OPAQUE)) {
          switch (kind) {
            case WHITEOUT, FILE -> tree.remove(path);
            case OPAQUE -> tree.removeContents(path);
            case FOLDER -> tree.addFolder(path);
            case BINARY -> tree.addBinary(path, next.next());
            case LINK -> tree.addLink(path, target);
            case HARD_LINK -> tree.addHardLink(path, target);
          }
        }
      }
    }
  }

  static final class Builder {
    private final ByteArrayOutputStream entries = new ByteArrayOutputStream();
    private final DataOutputStream out =
        new DataOutputStream(new BufferedOutputStream(new DeflaterOutputStream(entries)));
    private final List<Binary> binaries = new ArrayList<>();
    private int binaryBytes;

    void add(Kind kind, String path, String target) throws IOException {
      out.write(KINDS.indexOf(kind));
      out.writeUTF(path);
      out.writeUTF(target);
      if (entries.size() + binaryBytes > MAX_BYTES) {
        throw tooMany();
      }
    }

    void add(Binary binary) throws IOException {
      binaries.add(binary);
      binaryBytes += bytesOf(binary);
      add(Kind.BINARY, binary.library().path(), "");
    }

    LayerChanges build() throws IOException {
      out.close();
      return new LayerChanges(entries.toByteArray(), List.copyOf(binaries));
    }
  }
}
