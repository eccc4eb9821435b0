package io.gpuusher.registry.inspect;

import io.gpuusher.registry.lookup.GuardedHttp;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiConsumer;

/**
 * Reads an image from an OCI layout, or from an unpacked {@code docker save} archive, in a folder.
 */
record FolderBlobs(Path root) implements LocalBlobs {
  @Override
  public OptionalLong size(String name) throws IOException {
    Optional<Path> file = find(name);
    return file.isPresent() ? OptionalLong.of(Files.size(file.get())) : OptionalLong.empty();
  }

  @Override
  public byte[] document(String name) throws IOException {
    Path file = file(name);
    if (Files.size(file) > GuardedHttp.MAX_BODY_BYTES) {
      throw LocalBlobs.tooLarge(name);
    }
    return Files.readAllBytes(file);
  }

  @Override
  public void read(List<Layer> layers, BiConsumer<Layer, InputStream> reader) throws IOException {
    for (Layer layer : layers) {
      try (InputStream in = Files.newInputStream(file(layer.name()))) {
        reader.accept(layer, in);
      }
    }
  }

  private Path file(String name) {
    return find(name).orElseThrow(() -> LocalBlobs.missing(name));
  }

  private Optional<Path> find(String name) {
    return Optional.of(name)
        .filter(it -> it.matches("\\w[\\w./:-]*") && !it.contains(".."))
        .map(root::resolve)
        .filter(Files::isRegularFile);
  }
}
