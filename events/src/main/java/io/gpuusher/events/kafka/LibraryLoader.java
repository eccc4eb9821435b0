package io.gpuusher.events.kafka;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/**
 * Loads the jars in the folder {@code events.libraries}, such as a cloud's login module, for the
 * Kafka clients. This class is thread-safe.
 */
final class LibraryLoader {
  static final LibraryLoader NONE = new LibraryLoader(null);

  private final @Nullable Path folder;
  private List<Path> jars = List.of();
  private ClassLoader loader = LibraryLoader.class.getClassLoader();

  LibraryLoader(@Nullable Path folder) {
    this.folder = folder;
  }

  /**
   * Creates a client with the libraries visible. Kafka and JAAS find classes through the thread's
   * context class loader, which the client's own threads inherit.
   *
   * @throws KafkaException also if a class is missing or does not link
   */
  <T> T open(Supplier<T> client) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    try {
      thread.setContextClassLoader(loader());
      return client.get();
    } catch (IOException e) {
      throw new KafkaException("events.libraries: cannot read the folder " + folder, e);
    } catch (LinkageError e) {
      throw new KafkaException(
          "a class cannot be loaded; put its jar into the folder events.libraries", e);
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  private synchronized ClassLoader loader() throws IOException {
    if (folder == null) {
      return loader;
    }
    List<Path> found;
    try (Stream<Path> files = Files.list(folder)) {
      found = files.filter(file -> file.toString().endsWith(".jar")).sorted().toList();
    }
    if (!found.equals(jars)) {
      URL[] urls = new URL[found.size()];
      for (int i = 0; i < urls.length; i++) {
        urls[i] = found.get(i).toUri().toURL();
      }
      jars = found;
      loader = new URLClassLoader(urls, LibraryLoader.class.getClassLoader());
    }
    return loader;
  }
}
