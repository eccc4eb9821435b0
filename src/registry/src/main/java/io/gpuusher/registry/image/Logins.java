package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import java.util.Optional;

/** Where logins come from. */
interface Logins {
  /** May block. Throws {@link LookupFailure}. */
  Optional<Login> find(String registry, String repository);

  /** Follows "it needs", when a registry turns us away. */
  default String advice() {
    return "credentials in images.credentialsFile";
  }
}
