package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.format.json.BadInput;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a tar stream in bounded memory. The stream may be plain, or compressed with gzip or zstd.
 */
final class Tar {
  private static final int BLOCK = 512;
  private static final int BUFFER = 64 << 10;

  /**
   * Bounds an entry's long name and attributes, which Commons Compress would hold in memory
   * whatever their size.
   */
  private static final int MAX_HEADER_BYTES = 256 << 10;

  /** Linux's PATH_MAX. */
  private static final int MAX_PATH = 4096;

  /** Receives each entry. The visitor need not read {@code content}, and must not close it. */
  interface Visitor {
    void visit(TarArchiveEntry entry, InputStream content) throws IOException;
  }

  private Tar() {}

  /**
   * Decompresses the stream if needed. The format is detected from the first bytes, because a
   * {@code docker save} archive states no media types.
   */
  static InputStream decompress(InputStream raw) throws IOException {
    var in = new BufferedInputStream(raw, BUFFER);
    byte[] start = peek(in);
    if (GzipCompressorInputStream.matches(start, start.length)) {
      return GzipCompressorInputStream.builder()
          .setInputStream(in)
          .setDecompressConcatenated(true)
          .get();
    }
    return ZstdUtils.matches(start, start.length) ? new ZstdCompressorInputStream(in) : in;
  }

  /** Returns whether the stream starts with a tar header. The stream must support {@code mark}. */
  static boolean starts(InputStream in) throws IOException {
    byte[] start = peek(in);
    return TarArchiveInputStream.matches(start, start.length);
  }

  private static byte[] peek(InputStream in) throws IOException {
    in.mark(BLOCK);
    byte[] start = in.readNBytes(BLOCK);
    in.reset();
    return start;
  }

  /**
   * Visits every entry, reads {@code unpacked} to its end so that the caller can verify a digest,
   * and leaves it open.
   */
  static void read(InputStream unpacked, long maxBytes, Visitor visitor) throws IOException {
    var counted = new Counted(new BufferedInputStream(unpacked, BUFFER), maxBytes);
    var tar = new TarArchiveInputStream(counted, UTF_8.name());
    byte[] scratch = new byte[BUFFER];
    long declared = 0;
    for (TarArchiveEntry entry = next(tar, counted); entry != null; entry = next(tar, counted)) {
      if (Math.max(entry.getName().length(), entry.getLinkName().length()) > MAX_PATH) {
        throw new BadInput("a path in it is longer than " + MAX_PATH + " characters");
      }
      // The declared size is checked before the content is read. That refuses a huge file at once,
      // and counts a sparse file at its full size.
      if (entry.getRealSize() > maxBytes - declared) {
        throw tooLarge(maxBytes);
      }
      declared += entry.getRealSize();
      visitor.visit(entry, tar);
      IOUtils.copyLarge(tar, OutputStream.nullOutputStream(), scratch);
    }
    IOUtils.copyLarge(counted, OutputStream.nullOutputStream(), scratch);
  }

  private static @Nullable TarArchiveEntry next(TarArchiveInputStream tar, Counted counted)
      throws IOException {
    long before = counted.bytes;
    counted.headerEnd = before + MAX_HEADER_BYTES;
    TarArchiveEntry entry = tar.getNextEntry();
    counted.headerEnd = Long.MAX_VALUE;
    // Commons Compress treats a stream that is cut off within a header as a normal end of the
    // archive.
    if (entry == null && counted.bytes % BLOCK != 0) {
      throw new EOFException();
    }
    return entry;
  }

  private static BadInput tooLarge(long maxBytes) {
    return new BadInput(
        "it unpacks to more than "
            + (maxBytes >> 30)
            + " GiB; usher inspect takes --max-layer-gib");
  }

  private static final class Counted extends ProxyInputStream {
    private final long maxBytes;
    private long bytes;
    private long headerEnd = Long.MAX_VALUE;

    Counted(InputStream in, long maxBytes) {
      super(in);
      this.maxBytes = maxBytes;
    }

    @Override
    protected void afterRead(int count) {
      bytes += Math.max(0, count);
      if (bytes > headerEnd) {
        throw new BadInput("an entry's header is larger than 256 KiB");
      }
      if (bytes > maxBytes) {
        throw tooLarge(maxBytes);
      }
    }

    @Override
    public long skip(long count) throws IOException {
      return readNBytes((int) Math.min(count, BUFFER)).length;
    }
  }
}
