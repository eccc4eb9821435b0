package io.gpuusher.registry.inspect;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.Digests;
import io.gpuusher.registry.inspect.LayerChanges.Kind;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.util.Optional;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Reads a whole layer into {@link LayerChanges}, and verifies the layer's digest. */
final class LayerScanner {
  private static final String WHITEOUT = ".wh.";
  private static final String OPAQUE = ".wh..wh..opq";

  private final LayerChanges.Builder changes = new LayerChanges.Builder();
  private final Window window = new Window();

  private LayerScanner() {}

  /**
   * Scans a layer, and leaves {@code stored} open. Throws {@link BadInput}, which names the layer,
   * if it is damaged or unpacks to more than {@code maxBytes}.
   */
  static LayerChanges scan(Layer layer, InputStream stored, long maxBytes) {
    String name = layer.digest().isEmpty() ? "" : "layer " + layer.digest() + ": ";
    try {
      return new LayerScanner().read(layer, CloseShieldInputStream.wrap(stored), maxBytes);
    } catch (IOException e) {
      throw new BadInput(name + explain(e));
    } catch (BadInput e) {
      throw new BadInput(name + e.getMessage());
    }
  }

  static String explain(IOException e) {
    String detail = Text.plain(requireNonNullElse(e.getMessage(), "no cause given"), 200);
    return e instanceof EOFException || Text.fold(detail).contains("truncated")
        ? "it is cut short"
        : "it cannot be read: " + detail;
  }

  private LayerChanges read(Layer layer, InputStream stored, long maxBytes) throws IOException {
    MessageDigest hash = Digests.hashFor(layer.digest());
    InputStream packed = layer.digestOfUnpacked() ? stored : new DigestInputStream(stored, hash);
    try (InputStream unpacked = Tar.decompress(packed)) {
      Tar.read(
          layer.digestOfUnpacked() ? new DigestInputStream(unpacked, hash) : unpacked,
          maxBytes,
          this::add);
    }
    if (!layer.digest().isEmpty() && !Digests.matches(layer.digest(), hash)) {
      throw new BadInput("its content does not match its digest");
    }
    return changes.build();
  }

  private void add(TarArchiveEntry entry, InputStream content) throws IOException {
    String path = entry.getName();
    String folder = path.substring(0, path.lastIndexOf('/') + 1);
    String name = path.substring(folder.length());
    if (name.equals(OPAQUE)) {
      changes.add(Kind.OPAQUE, folder, "");
    } else if (name.startsWith(WHITEOUT)) {
      changes.add(Kind.WHITEOUT, folder + name.substring(WHITEOUT.length()), "");
    } else if (entry.isDirectory()) {
      changes.add(Kind.FOLDER, path, "");
    } else if (entry.isSymbolicLink() || entry.isLink()) {
      changes.add(entry.isLink() ? Kind.HARD_LINK : Kind.LINK, path, entry.getLinkName());
    } else {
      Optional<Binary> binary = FatbinScanner.scanIfBinary(path, content, window);
      if (binary.isPresent()) {
        changes.add(binary.get());
      } else {
        changes.add(Kind.FILE, path, "");
      }
    }
  }
}
