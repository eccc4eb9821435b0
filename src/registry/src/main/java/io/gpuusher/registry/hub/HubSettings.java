package io.gpuusher.registry.hub;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.registry.lookup.Network;
import io.gpuusher.registry.lookup.Origin;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The {@code models} settings that say how to reach the model hub.
 *
 * @param address the hub's URL, with an optional path and no final slash; empty if model look-ups
 *     are off
 */
public record HubSettings(Optional<URI> address, Optional<Path> tokenFile, Network network) {
  private static final Pattern TOKEN = Pattern.compile("[!-~]{1,4096}");

  /**
   * Parses the setting {@code models.hub}. Throws {@link IllegalArgumentException} for a bad
   * address. The message does not quote the text, which may hold a password.
   */
  public static Optional<URI> parseAddress(String text) {
    String given = text.strip().replaceFirst("/++$", "");
    if (given.isEmpty()) {
      return Optional.empty();
    }
    var mistake =
        new IllegalArgumentException("expected an address such as https://huggingface.co");
    try {
      var uri = new URI(given.contains("://") ? given : "https://" + given);
      if (Origin.of(uri).isEmpty() || uri.getQuery() != null || uri.getFragment() != null) {
        throw mistake;
      }
      return Optional.of(uri);
    } catch (URISyntaxException e) {
      throw mistake;
    }
  }

  /**
   * Returns the access token. The file is read on each call, so that a rotated Secret takes effect.
   * Throws {@link BadInput} if the file is unreadable or holds anything else.
   */
  public Optional<String> token() {
    return tokenFile.map(
        file -> {
          String token = TextFiles.decode(TextFiles.read(file)).strip();
          if (!TOKEN.matcher(token).matches()) {
            throw new BadInput(file + ": expected a token and nothing else");
          }
          return token;
        });
  }
}
