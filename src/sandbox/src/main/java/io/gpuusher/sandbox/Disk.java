package io.gpuusher.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.stream.Stream;

/**
 * File operations for the sandbox, which throw {@link SandboxException} in place of a checked
 * exception.
 */
final class Disk {
  private Disk() {}

  static Path directory(Path path) {
    try {
      return Files.createDirectories(path);
    } catch (IOException e) {
      throw new SandboxException("cannot create " + path, e);
    }
  }

  /** Creates an empty folder under {@code parent}. */
  static Path freshDirectory(Path parent, String name) {
    try {
      return Files.createTempDirectory(directory(parent), name + "-").toAbsolutePath();
    } catch (IOException e) {
      throw new SandboxException("cannot create a folder in " + parent, e);
    }
  }

  static Path write(Path file, String text) {
    try {
      return Files.writeString(
          file, text, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING);
    } catch (IOException e) {
      throw new SandboxException("cannot write " + file, e);
    }
  }

  /**
   * Reads a file as UTF-8 and replaces malformed bytes, because a log that is still being written
   * may end in the middle of a character.
   */
  static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new SandboxException("cannot read " + file, e);
    }
  }

  static void deleteTree(Path root) {
    if (!Files.exists(root)) {
      return;
    }
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(path);
      }
    } catch (IOException e) {
      throw new SandboxException("cannot delete " + root, e);
    }
  }
}
