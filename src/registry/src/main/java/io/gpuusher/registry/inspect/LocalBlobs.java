package io.gpuusher.registry.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.GuardedHttp;
import java.io.IOException;
import java.util.OptionalLong;

/** An OCI layout, or what {@code docker save} writes. */
interface LocalBlobs extends Blobs {
  String DOCKER_MANIFEST = "manifest.json";
  String INDEX = "index.json";

  /** Empty when there is no such file. */
  OptionalLong size(String name) throws IOException;

  /** True also for one whose manifest was lost, which would else seem to hold no kernels. */
  default boolean holdsImage() throws IOException {
    return size("oci-layout").isPresent() || isDockerArchive();
  }

  /** The manifest's name is common among other files too. */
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
