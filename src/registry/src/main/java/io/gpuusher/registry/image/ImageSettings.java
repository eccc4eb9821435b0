package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.Network;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The {@code images} settings that say which registries are read, and how.
 *
 * @param registries the registries whose images are looked up, each as {@code host[:port]} or
 *     {@code http://host[:port]}
 * @param mirrors for a listed registry, the address that is contacted instead, with an optional
 *     path
 * @param credentialsFile a Docker {@code config.json} with the service's logins
 * @param serviceHasLogin whether the service has a credentials file, even if that file is not on
 *     the machine where a command runs
 * @param inspect whether the service also reads the images' layers to find their CUDA kernels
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

  /**
   * Returns every mistake in these settings, each starting with its key. This method reads the
   * credentials file.
   */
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
