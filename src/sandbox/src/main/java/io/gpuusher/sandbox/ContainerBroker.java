package io.gpuusher.sandbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.dockerjava.api.model.ExposedPort;
import com.github.dockerjava.api.model.PortBinding;
import com.github.dockerjava.api.model.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.internals.AppInfoParser;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.images.builder.Transferable;
import org.testcontainers.kafka.KafkaContainer;

/**
 * Runs the official Kafka image through Testcontainers. If this JVM dies, Testcontainers' reaper
 * removes the container.
 */
final class ContainerBroker implements Broker {
  private static final BrokerSettings.Sockets SOCKETS =
      new BrokerSettings.Sockets("0.0.0.0", 9092, 9095, 9093, 9094);
  private static final String KEY_STORE = "/tmp/keystore.pem";

  private final KafkaContainer container;

  ContainerBroker(Sandbox sandbox, BrokerSettings settings) {
    container =
        new KafkaContainer("apache/kafka:" + AppInfoParser.getVersion())
            .withEnv(variables(settings.properties(SOCKETS, KEY_STORE)))
            .withCopyToContainer(
                Transferable.of(requireNonNullElse(settings.keyStore(), "")), KEY_STORE)
            // The host ports are fixed so that they survive a restart. Testcontainers' start
            // script, which advertises random ports, is therefore not needed.
            .withCommand("/etc/kafka/docker/run")
            .withCreateContainerCmdModifier(
                create -> {
                  create.withExposedPorts(
                      ExposedPort.tcp(SOCKETS.plain()), ExposedPort.tcp(SOCKETS.secure()));
                  requireNonNull(create.getHostConfig())
                      .withPortBindings(
                          publish(SOCKETS.plain(), settings.port()),
                          publish(SOCKETS.secure(), settings.securePort()));
                });
    sandbox.onClose(container::stop);
  }

  /**
   * Returns whether a Docker engine on this machine answers. Testcontainers is slow and logs errors
   * when there is none, so it is asked only if a socket or a setting suggests an engine.
   */
  static boolean isAvailable() {
    String home = System.getProperty("user.home");
    boolean plausible =
        System.getenv("DOCKER_HOST") != null
            || Stream.of(
                    Path.of("/var/run/docker.sock"),
                    Path.of(
                        requireNonNullElse(System.getenv("XDG_RUNTIME_DIR"), "/run"),
                        "docker.sock"),
                    Path.of(home, ".docker/run/docker.sock"),
                    Path.of(home, ".docker/desktop/docker.sock"),
                    Path.of(home, ".testcontainers.properties"))
                .anyMatch(Files::exists);
    return plausible
        && DockerClientFactory.instance().isDockerAvailable()
        && Set.of("localhost", Loopback.HOST)
            .contains(DockerClientFactory.instance().dockerHostIpAddress());
  }

  /** Converts broker properties to the environment variables from which the image reads them. */
  static Map<String, String> variables(Map<String, String> properties) {
    Map<String, String> variables = new TreeMap<>();
    properties.forEach(
        (key, value) ->
            variables.put(
                "KAFKA_"
                    + key.replace("_", "__")
                        .replace("-", "___")
                        .replace('.', '_')
                        .toUpperCase(Locale.ROOT),
                value));
    return variables;
  }

  @Override
  public void start() {
    if (container.getContainerId() == null) {
      container.start();
    } else if (!container.isRunning()) {
      container.getDockerClient().startContainerCmd(container.getContainerId()).exec();
    }
  }

  @Override
  public void stop() {
    if (container.isRunning()) {
      container
          .getDockerClient()
          .stopContainerCmd(container.getContainerId())
          .withTimeout(0)
          .exec();
    }
  }

  private static PortBinding publish(int inside, int outside) {
    return new PortBinding(
        Ports.Binding.bindIpAndPort(Loopback.HOST, outside), ExposedPort.tcp(inside));
  }
}
