package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.Network;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The registry side of the {@code images} settings.
 *
 * @param registries whose images are looked up: {@code host[:port]}, or {@code http://host[:port]}
 * @param mirrors for a listed registry, the place that is asked instead, with an optional path
 * @param credentialsFile a Docker {@code config.json}
 * @param serviceHasLogin true also when the file is named and is not on this machine
 * @param inspect the service reads the binaries of those images too
 */
public record ImageSettings(
    List<String> registries,
    Map<String, String> mirrors,
    Optional<Path> credentialsFile,
    boolean serviceHasLogin,
    boolean inspect,
    Network network) {
  public static final List<String> DEFAULT_REGISTRIES =
      List.of("nvcr.io", "docker.io", "ghcr.io", "quay.io");

  public ImageSettings {
    registries = List.copyOf(registries);
    mirrors = Map.copyOf(mirrors);
  }

  ImageSettings(
      List<String> registries, Map<String, String> mirrors, Optional<Path> credentialsFile) {
    this(registries, mirrors, credentialsFile, credentialsFile.isPresent(), false, Network.DIRECT);
  }

  public static ImageSettings of(List<String> registries) {
    return new ImageSettings(registries, Map.of(), Optional.empty());
  }

  /** Every mistake, each starting with its key. Reads the credentials file. */
  public List<String> problems() {
    var problems = new ArrayList<>(new Registries(this).problems());
    try {
      credentialsFile.ifPresent(Credentials::readForService);
    } catch (LookupFailure e) {
      problems.add("images.credentialsFile: " + e.getMessage());
    }
    return problems;
  }

  Logins logins() {
    return credentialsFile
        .<Logins>map(file -> new ServiceLogins(file, CredentialHelper.PREFIX))
        .orElse((registry, repository) -> Optional.empty());
  }
}
