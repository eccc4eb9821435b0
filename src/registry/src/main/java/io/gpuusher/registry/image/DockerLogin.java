package io.gpuusher.registry.image;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.Credentials.Entry;
import io.gpuusher.registry.lookup.LookupFailure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The logins that {@code docker login} has stored for the user who runs a command. The service uses
 * {@link ServiceLogins} instead.
 */
public final class DockerLogin implements Logins {
  public static final DockerLogin NONE = new DockerLogin(Credentials.NONE, "");

  private final Credentials credentials;
  private final String helperPrefix;

  /**
   * Each helper's answer or failure is remembered, because a helper may be slow or open a dialog.
   */
  private final Map<Entry, Optional<Login>> answers = new HashMap<>();

  private final Map<Entry, LookupFailure> failures = new HashMap<>();

  DockerLogin(Credentials credentials, String helperPrefix) {
    this.credentials = credentials;
    this.helperPrefix = helperPrefix;
  }

  /**
   * Reads the user's Docker config, if there is one. Throws {@link BadInput} if the file exists but
   * cannot be read.
   */
  public static DockerLogin of(Map<String, String> environment) {
    String given = environment.getOrDefault("DOCKER_CONFIG", "");
    String home = environment.getOrDefault("HOME", System.getProperty("user.home"));
    Path file =
        (given.isEmpty() ? Path.of(home, ".docker") : Path.of(given)).resolve("config.json");
    try {
      return Files.exists(file)
          ? new DockerLogin(Credentials.read(file), CredentialHelper.PREFIX)
          : NONE;
    } catch (LookupFailure e) {
      throw new BadInput(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Returns the registries for which the user has a login or a helper. A name may be a pattern with
   * {@code *}.
   */
  List<String> registries() {
    return usable().map(Entry::registry).distinct().toList();
  }

  boolean covers(RegistryAddress endpoint) {
    return usable().anyMatch(entry -> entry.covers(endpoint.name()));
  }

  private Stream<Entry> usable() {
    return credentials.entries().stream()
        .filter(entry -> entry.login().isPresent() || !entry.helper().isEmpty());
  }

  @Override
  public Optional<Login> find(String registry, String repository) {
    return credentials
        .entriesFor(registry, repository)
        .findFirst()
        .filter(Entry::hasHelper)
        .flatMap(this::askHelper)
        .or(() -> credentials.loginFor(registry, repository));
  }

  @Override
  public String advice() {
    return "another docker login";
  }

  private synchronized Optional<Login> askHelper(Entry entry) {
    LookupFailure earlier = failures.get(entry);
    if (earlier != null) {
      throw earlier;
    }
    try {
      return answers.computeIfAbsent(
          entry, any -> CredentialHelper.get(helperPrefix + entry.helper(), entry.key()));
    } catch (LookupFailure e) {
      failures.put(entry, e);
      throw e;
    }
  }
}
