package io.gpuusher.registry.inspect;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.function.BiConsumer;

/** Where an image's parts are: a registry, a folder or an archive. A name is a digest or a path. */
interface Blobs {
  /** A config or another small document. */
  byte[] document(String name) throws IOException;

  default byte[] manifest(String name) throws IOException {
    return document(name);
  }

  /** The name of the blob with this digest. */
  default String nameOf(String digest) {
    return "blobs/" + digest.replace(':', '/');
  }

  /** Passes each of the layers on, in the order that is quickest. */
  void read(List<Layer> layers, BiConsumer<Layer, InputStream> reader) throws IOException;
}
