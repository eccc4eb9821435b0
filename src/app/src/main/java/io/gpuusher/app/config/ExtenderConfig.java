package io.gpuusher.app.config;

import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.core.scheduling.cache.WaitBudget;
import io.gpuusher.core.text.KubernetesNames;
import io.gpuusher.core.text.Text;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.TlsFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The {@code extender} settings.
 *
 * @param tls null for plain HTTP, and also when a command other than {@code serve} reads the
 *     settings
 */
public record ExtenderConfig(
    Endpoint endpoint, @Nullable TlsFiles tls, PlacementSettings placement) {
  private static final int MAX_SHORTLIST = 10_000;
  private static final int MAX_WAIT_MILLIS = WaitBudget.IN_ALL_MILLIS;

  public static ExtenderConfig read(Section root) {
    Section extender = root.section("extender");
    Endpoint endpoint = extender.endpoint("127.0.0.1", 8888);
    Path clientCa = extender.path("clientCaFile");
    TlsFiles tls = TlsConfig.optional(extender, clientCa);
    boolean hasCertificate = extender.path("certFile") != null || extender.path("keyFile") != null;
    if (clientCa != null && !hasCertificate) {
      extender.mistake("clientCaFile", "takes certFile and keyFile as well");
    } else if (extender.isServing() && clientCa == null && !endpoint.isLoopback()) {
      extender.mistake(
          "address",
          "off loopback the extender requires TLS with client certificates: set certFile, keyFile"
              + " and clientCaFile");
    }
    return new ExtenderConfig(endpoint, tls, placement(extender));
  }

  private static PlacementSettings placement(Section extender) {
    PlacementSettings defaults = PlacementSettings.DEFAULT;
    List<String> levels = extender.texts("groupLevels", defaults.groupLevels());
    levels.stream()
        .filter(key -> !KubernetesNames.isLabelKey(key))
        .forEach(key -> extender.mistake("groupLevels", Text.quote(key) + " is no label key"));
    return new PlacementSettings(
        extender.integer("shortlist", defaults.shortlist(), 0, MAX_SHORTLIST),
        extender.bool("alwaysPack", defaults.alwaysPack()),
        levels,
        extender.integer("nominationMinNodes", defaults.nominationMinNodes(), 0, Integer.MAX_VALUE),
        Duration.ofMillis(
            extender.integer(
                "maxWaitMillis", (int) defaults.maxWait().toMillis(), 0, MAX_WAIT_MILLIS)));
  }
}
