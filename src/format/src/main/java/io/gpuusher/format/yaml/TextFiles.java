package io.gpuusher.format.yaml;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.format.json.BadInput;
import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;

/** Reads text files as kubectl does: UTF-8, unless a byte order mark says UTF-16. */
public final class TextFiles {
  private static final int MAX_BYTES = 256 << 20;

  private TextFiles() {}

  /** Throws {@link BadInput}, with the file's name and the cause, if the file cannot be read. */
  public static InputStream open(Path file) {
    try {
      return Files.newInputStream(file);
    } catch (NoSuchFileException e) {
      throw new BadInput(file + ": no such file");
    } catch (AccessDeniedException e) {
      throw new BadInput(file + ": permission denied");
    } catch (IOException e) {
      throw new BadInput(file + ": " + e.getMessage());
    }
  }

  /** Throws {@link BadInput}, with the file's name and the cause, if the file cannot be read. */
  public static byte[] read(Path file) {
    try (InputStream in = open(file)) {
      return read(in);
    } catch (IOException e) {
      throw new BadInput(file + ": " + e.getMessage());
    }
  }

  public static byte[] read(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(MAX_BYTES + 1);
    if (bytes.length > MAX_BYTES) {
      throw new IOException("larger than " + (MAX_BYTES >> 20) + " MiB");
    }
    return bytes;
  }

  public static BufferedReader reader(InputStream in) throws IOException {
    BOMInputStream marked =
        BOMInputStream.builder()
            .setInputStream(in)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    return new BufferedReader(
        new InputStreamReader(marked, requireNonNullElse(marked.getBOMCharsetName(), "UTF-8")));
  }

  public static String decode(byte[] bytes) {
    try {
      return IOUtils.toString(reader(new ByteArrayInputStream(bytes)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
