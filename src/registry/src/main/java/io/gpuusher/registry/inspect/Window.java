package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A sliding buffer with which {@link FatbinScanner} looks ahead in a stream and reads little-endian
 * numbers. One instance is reused for many files, to avoid a large allocation for each.
 */
final class Window {
  private final byte[] bytes = new byte[256 << 10];
  private final ByteBuffer view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  private InputStream in = InputStream.nullInputStream();
  private int start;
  private int end;
  private long position;

  void open(InputStream next) {
    in = next;
    start = 0;
    end = 0;
    position = 0;
  }

  long position() {
    return position;
  }

  /**
   * Buffers {@code count} bytes so that they can be read by offset. Returns false if the stream
   * ends first.
   */
  boolean has(int count) throws IOException {
    if (end - start >= count) {
      return true;
    }
    System.arraycopy(bytes, start, bytes, 0, end - start);
    end -= start;
    start = 0;
    // The first read of a file is short, because most files are skipped after their magic number.
    int limit = position == 0 ? count : bytes.length;
    while (end < count) {
      int read = in.read(bytes, end, limit - end);
      if (read < 0) {
        return false;
      }
      end += read;
    }
    return true;
  }

  /** Skips {@code count} bytes. Returns false if the stream ends first. */
  boolean skip(long count) throws IOException {
    for (long left = count; left > 0; ) {
      if (!has(1)) {
        return false;
      }
      int step = (int) Math.min(left, end - start);
      start += step;
      position += step;
      left -= step;
    }
    return true;
  }

  /**
   * Moves to the next occurrence of either 8-byte word. Returns false, at the end of the stream, if
   * there is none.
   */
  boolean find(long one, long other) throws IOException {
    while (has(Long.BYTES)) {
      int last = end - Long.BYTES;
      int at = start;
      for (; at <= last; at++) {
        long word = view.getLong(at);
        if (word == one || word == other) {
          break;
        }
      }
      position += at - start;
      start = at;
      if (at <= last) {
        return true;
      }
    }
    position += end - start;
    start = end;
    return false;
  }

  int u16(int offset) {
    return Short.toUnsignedInt(view.getShort(start + offset));
  }

  int i32(int offset) {
    return view.getInt(start + offset);
  }

  long i64(int offset) {
    return view.getLong(start + offset);
  }

  /**
   * Returns the next {@code count} bytes as text, or fewer at the end of the stream, without
   * moving.
   */
  String text(int count) throws IOException {
    int length = has(count) ? count : end - start;
    return new String(bytes, start, length, ISO_8859_1);
  }
}
