package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import java.util.Optional;

/**
 * A source of registry logins: {@link ServiceLogins} for the credentials file, or {@link
 * DockerLogin} for the user of a command.
 */
interface Logins {
  /**
   * Returns the login for a repository, if there is one. This method may block on a credential
   * helper, and throws {@link LookupFailure} if the source cannot be read.
   */
  Optional<Login> find(String registry, String repository);

  /**
   * Returns the words that follow "it needs" in the error message when a registry denies access.
   */
  default String advice() {
    return "credentials in images.credentialsFile";
  }
}
