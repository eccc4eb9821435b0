package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Looks a little ahead in a stream of little-endian bytes. One serves many files in turn. */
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

  /** Whether that many bytes are left, which can then be read by their offset. */
  boolean has(int count) throws IOException {
    if (end - start >= count) {
      return true;
    }
    System.arraycopy(bytes, start, bytes, 0, end - start);
    end -= start;
    start = 0;
    // The first look is short, since most files are dropped after it.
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

  /** False if the stream ends first. */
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

  /** Moves to where either of two 8-byte words starts, or else to the end. */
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

  /** The next bytes as text, fewer near the end. */
  String text(int count) throws IOException {
    int length = has(count) ? count : end - start;
    return new String(bytes, start, length, ISO_8859_1);
  }
}
