package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.GuardedHttp;
import java.io.IOException;
import java.util.OptionalLong;

/** An image on the local disk, as an OCI layout or in the format of {@code docker save}. */
interface LocalBlobs extends Blobs {
  String DOCKER_MANIFEST = "manifest.json";
  String INDEX = "index.json";

  /** Returns the size of a file, or empty if there is no such file. */
  OptionalLong size(String name) throws IOException;

  /**
   * Returns whether the files are an image. This is true even if the manifest is missing or empty,
   * so that a damaged image gives an error and is not scanned as plain files without kernels.
   */
  default boolean holdsImage() throws IOException {
    return size("oci-layout").isPresent() || isDockerArchive();
  }

  /**
   * Returns whether the files come from {@code docker save}. Many other things have a {@code
   * manifest.json}, so the name alone is not enough.
   */
  default boolean isDockerArchive() throws IOException {
    long size = size(DOCKER_MANIFEST).orElse(Long.MAX_VALUE);
    return size <= GuardedHttp.MAX_BODY_BYTES
        && (size == 0
            || size("repositories").isPresent()
            || new String(document(DOCKER_MANIFEST), UTF_8).contains("\"Layers\""));
  }

  static BadInput missing(String name) {
    return new BadInput(Text.plain(name, 200) + " is missing");
  }

  static BadInput tooLarge(String name) {
    return new BadInput(Text.plain(name, 200) + " is no JSON document of at most 4 MiB");
  }
}
