package io.gpuusher.app.explain;

import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A file named on the command line, where {@code -} is standard input. Throws {@link BadInput}. */
record InputFile(String file) {
  static final String STANDARD = "-";
  static final Pattern MANIFEST = Pattern.compile("(?i).*\\.(ya?ml|json)|-");

  /**
   * Parses a file's content. It may throw {@link BadInput}, to whose message the file's name is
   * added.
   */
  interface Reading<T> {
    T from(InputStream in) throws IOException;
  }

  /**
   * Returns this file, or a folder's manifests in order of name. Like kubectl, it skips subfolders.
   */
  Stream<InputFile> expanded() {
    if (file.equals(STANDARD) || !new File(file).isDirectory()) {
      return Stream.of(this);
    }
    try (Stream<Path> entries = Files.list(Path.of(file))) {
      List<String> manifests =
          entries
              .filter(Files::isRegularFile)
              .map(Path::toString)
              .filter(MANIFEST.asMatchPredicate())
              .sorted()
              .toList();
      if (manifests.isEmpty()) {
        throw new BadInput(file + ": the folder holds no .yaml, .yml or .json file");
      }
      return manifests.stream().map(InputFile::new);
    } catch (IOException e) {
      throw new BadInput(file + ": the folder cannot be read");
    }
  }

  String name() {
    return file.equals(STANDARD) ? "standard input" : file;
  }

  <T> T read(Reading<T> reading) {
    try (InputStream in = file.equals(STANDARD) ? System.in : TextFiles.open(Path.of(file))) {
      return withFileName(
          () -> {
            try {
              return reading.from(in);
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          });
    } catch (IOException | InvalidPathException e) {
      throw new BadInput(name() + ": " + e.getMessage());
    }
  }

  /**
   * Runs {@code work}, and adds the file's name to the message of any failure that the file causes.
   */
  <T> T withFileName(Supplier<T> work) {
    try {
      return work.get();
    } catch (BadInput e) {
      throw new BadInput(name() + ": " + e.getMessage());
    } catch (UncheckedIOException e) {
      throw new BadInput(name() + ": " + KubernetesClients.explain(e));
    } catch (OutOfMemoryError e) {
      throw new BadInput(
          "%s: too large for a heap of %d MiB; give java a larger -Xmx, as in JAVA_OPTS=-Xmx2g"
              .formatted(name(), Runtime.getRuntime().maxMemory() >> 20));
    }
  }
}
