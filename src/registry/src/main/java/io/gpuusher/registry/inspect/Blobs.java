package io.gpuusher.registry.inspect;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * Gives {@link Inspector} the manifests, configs and layers of an image in a registry, a folder or
 * an archive. A blob's name is its digest in a registry, and its path elsewhere.
 */
interface Blobs {
  /** Returns the whole of a config or another small JSON document. */
  byte[] document(String name) throws IOException;

  default byte[] manifest(String name) throws IOException {
    return document(name);
  }

  /** Returns the name of the blob with this digest. */
  default String nameOf(String digest) {
    return "blobs/" + digest.replace(':', '/');
  }

  /** Passes the content of each layer to {@code reader}, in whatever order is quickest to read. */
  void read(List<Layer> layers, BiConsumer<Layer, InputStream> reader) throws IOException;
}
