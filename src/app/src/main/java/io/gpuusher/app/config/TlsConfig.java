package io.gpuusher.app.config;

import io.gpuusher.http.TlsFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Reads a listener's {@code certFile} and {@code keyFile}. Both methods return null unless {@code
 * usher serve} is reading the settings.
 */
public final class TlsConfig {
  private TlsConfig() {}

  static @Nullable TlsFiles required(Section listener) {
    if (listener.isServing() && !listener.has("certFile") && !listener.has("keyFile")) {
      listener.mistake(
          "certFile", "is missing, as is keyFile: the API server calls a webhook only over TLS");
    }
    return optional(listener, null);
  }

  public static @Nullable TlsFiles optional(Section listener, @Nullable Path clientCaFile) {
    Path cert = listener.path("certFile");
    Path key = listener.path("keyFile");
    if ((cert == null) != (key == null)) {
      listener.mistake(cert == null ? "certFile" : "keyFile", "is missing");
    }
    if (cert == null || key == null || !listener.isServing()) {
      return null;
    }
    Map<String, Path> files = new TreeMap<>(Map.of("certFile", cert, "keyFile", key));
    Optional.ofNullable(clientCaFile).ifPresent(file -> files.put("clientCaFile", file));
    files.forEach(
        (name, file) -> {
          if (!Files.isReadable(file)) {
            listener.mistake(name, "cannot read " + file);
          }
        });
    return new TlsFiles(cert, key, clientCaFile);
  }
}
