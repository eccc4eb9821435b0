package io.gpuusher.registry.image;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.AddressGuard;
import io.gpuusher.registry.lookup.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Maps an image to the address where it is looked up: its registry, a mirror, or nowhere if the
 * registry is not listed. Pod authors choose image names, so only the listed registries are ever
 * contacted directly.
 */
public final class Registries {
  private final ImageSettings settings;
  private final Set<String> listed;
  private final Map<String, RegistryAddress> byName = new HashMap<>();
  private final Set<Origin> origins = new HashSet<>();
  private final List<String> problems = new ArrayList<>();

  /** Creates the service's mapping, which has only the registries of the settings. */
  public Registries(ImageSettings settings) {
    this(settings, List.of());
  }

  /**
   * Creates a command's mapping, which adds the registries that the user is {@code loggedIn} to. An
   * empty {@code images.registries} turns off all look-ups, including those.
   */
  Registries(ImageSettings settings, List<String> loggedIn) {
    this.settings = settings;
    settings.registries().forEach(this::list);
    new TreeMap<>(settings.mirrors()).forEach(this::mirror);
    listed = Set.copyOf(byName.keySet());
    loggedIn.stream()
        .filter(name -> !listed.isEmpty() && !listed.contains(name))
        .flatMap(name -> RegistryAddress.loggedIn(name).stream())
        .forEach(registry -> route(registry.name(), registry));
  }

  private void list(String text) {
    RegistryAddress.parse(text)
        .filter(registry -> registry.path().isEmpty())
        .ifPresentOrElse(
            registry -> route(registry.name(), registry),
            () ->
                problems.add(
                    "images.registries: \"%s\" is not a registry; write host, host:port or %s"
                        .formatted(text, "http://host:port")));
  }

  private void mirror(String registry, String text) {
    Optional<String> name = RegistryAddress.parse(registry).map(RegistryAddress::name);
    Optional<RegistryAddress> mirror = RegistryAddress.parse(text);
    if (name.isEmpty() || !byName.containsKey(name.get())) {
      problems.add("images.mirrors: \"" + registry + "\" is not in images.registries");
    } else if (mirror.isEmpty()) {
      problems.add(
          "images.mirrors: the mirror of \"%s\" is not an address; write host[:port][/path]"
              .formatted(registry));
    } else {
      route(name.get(), mirror.get());
    }
  }

  private void route(String name, RegistryAddress endpoint) {
    byName.put(name, endpoint);
    origins.add(endpoint.origin());
  }

  Optional<RegistryAddress> endpointFor(ImageRef image) {
    return Optional.ofNullable(byName.get(RegistryAddress.nameOf(image.registry())));
  }

  /**
   * Returns the chart values that the service would need to read the image, if any are missing.
   * {@code needsLogin} says that the image is known to be private.
   */
  public Optional<String> missingSettings(ImageRef image, boolean needsLogin) {
    String name = RegistryAddress.nameOf(image.registry());
    Optional<String> secret =
        Optional.of("registryCredentialsSecret: NAME, a pull Secret for " + name)
            .filter(any -> !settings.serviceHasLogin());
    if (listed.isEmpty() || listed.contains(name)) {
      return secret.filter(any -> needsLogin);
    }
    boolean onLoopback =
        RegistryAddress.loggedIn(name).filter(RegistryAddress::mayUseTls).isPresent();
    String entry = onLoopback ? "http://" + name : name;
    return Optional.of(
        Stream.concat(settings.registries().stream(), Stream.of(entry))
                .collect(joining("\", \"", "config.images.registries: [\"", "\"]"))
            + secret.map(value -> " and, if it is private, " + value).orElse(""));
  }

  /** Returns the addresses that are contacted: each listed registry, or its mirror. */
  List<RegistryAddress> endpoints() {
    return byName.values().stream().distinct().toList();
  }

  /** Returns the origin of every registry and mirror, for the {@code AddressGuard} to allow. */
  Set<Origin> origins() {
    return Set.copyOf(origins);
  }

  /** Returns a guard that allows these registries and mirrors, and otherwise only public HTTPS. */
  AddressGuard guard() {
    return new AddressGuard(origins(), "images.registries");
  }

  List<String> problems() {
    return List.copyOf(problems);
  }
}
