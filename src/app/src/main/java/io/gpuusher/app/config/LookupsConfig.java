package io.gpuusher.app.config;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.hub.HubSettings;
import io.gpuusher.registry.image.ImageSettings;
import io.gpuusher.registry.lookup.Network;
import io.gpuusher.registry.lookup.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Reads the settings for requests to image registries and the model hub. A command may read the
 * service's settings on a machine that lacks the service's Secrets, so only {@code serve} treats a
 * missing file as a mistake.
 */
public final class LookupsConfig {
  private LookupsConfig() {}

  public static Network network(Section images) {
    var network = new Network(Proxy.of(System.getenv()), file(images, "caFile"));
    check(images, "caFile", network::check);
    return network;
  }

  public static ImageSettings images(Section images, Network network) {
    var settings =
        new ImageSettings(
            images.texts("registries", ImageSettings.DEFAULT_REGISTRIES),
            images.textMap("mirrors"),
            file(images, "credentialsFile"),
            images.path("credentialsFile") != null,
            images.bool("inspect", false),
            network);
    settings.problems().forEach(images::mistake);
    if (settings.inspect() && settings.registries().isEmpty()) {
      images.mistake("inspect", "no image can be inspected while images.registries is empty");
    }
    return settings;
  }

  public static HubSettings hub(Section models, Network network) {
    Optional<URI> address = Optional.empty();
    try {
      address = HubSettings.parseAddress(models.text("hub", ""));
    } catch (IllegalArgumentException e) {
      // Section would quote the value in its message, and the URL may contain a password.
      models.mistake("hub", String.valueOf(e.getMessage()));
    }
    var settings = new HubSettings(address, file(models, "tokenFile"), network);
    check(models, "tokenFile", settings::token);
    return settings;
  }

  private static Optional<Path> file(Section section, String key) {
    return Optional.ofNullable(section.path(key))
        .filter(file -> section.isServing() || Files.exists(file));
  }

  private static void check(Section section, String key, Runnable read) {
    try {
      read.run();
    } catch (BadInput e) {
      section.mistake(key, String.valueOf(e.getMessage()));
    }
  }
}
