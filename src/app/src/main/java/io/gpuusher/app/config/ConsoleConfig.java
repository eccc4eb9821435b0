package io.gpuusher.app.config;

import io.gpuusher.core.text.Text;
import io.gpuusher.http.Endpoint;
import java.util.List;

/**
 * The {@code console} settings.
 *
 * @param hosts the host names that the console answers to, in addition to localhost and IP
 *     addresses
 */
public record ConsoleConfig(Endpoint endpoint, List<String> hosts) {
  public static ConsoleConfig read(Section console) {
    List<String> hosts = console.texts("hosts", List.of());
    hosts.stream()
        .filter(host -> !host.matches("[A-Za-z0-9.-]+"))
        .forEach(
            host -> console.mistake("hosts", Text.quote(host) + ": expected a host name alone"));
    return new ConsoleConfig(console.endpoint("127.0.0.1", 8081), hosts);
  }
}
