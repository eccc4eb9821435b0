package io.gpuusher.registry.inspect;

import io.gpuusher.registry.image.ImagePull;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.BiConsumer;

/** Reads an image from its registry. */
record RegistryBlobs(ImagePull pull) implements Blobs {
  @Override
  public byte[] document(String name) {
    return pull.blob(name);
  }

  @Override
  public byte[] manifest(String name) {
    return pull.manifest(name);
  }

  @Override
  public String nameOf(String digest) {
    return digest;
  }

  @Override
  public void read(List<Layer> layers, BiConsumer<Layer, InputStream> reader) throws IOException {
    for (Layer layer : layers) {
      try (InputStream in = pull.open(layer.name())) {
        reader.accept(layer, in);
      }
    }
  }
}
