package io.gpuusher.sandbox;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs the Kafka broker of the Maven artifact in a child JVM, which gets the class path of this
 * JVM.
 */
final class ProcessBroker implements Broker {
  private static final String LOGGING =
      """
      <configuration>
        <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
          <encoder><pattern>%d %level %logger{0} %message%n</pattern></encoder>
        </appender>
        <root level="WARN"><appender-ref ref="out"/></root>
      </configuration>
      """;

  private final Sandbox sandbox;
  private final Command command;
  private @Nullable ChildProcess process;

  ProcessBroker(Sandbox sandbox, BrokerSettings settings, Consumer<Map<String, String>> adapt) {
    this.sandbox = sandbox;
    Path folder = sandbox.newFolder("kafka-data");
    Path keyStore =
        Disk.write(folder.resolve("keystore.pem"), requireNonNullElse(settings.keyStore(), ""));
    var sockets =
        new BrokerSettings.Sockets(
            Loopback.HOST,
            settings.port(),
            settings.securePort(),
            Loopback.freePort(),
            Loopback.freePort());
    Properties properties = new Properties();
    Map<String, String> chosen = settings.properties(sockets, keyStore.toString());
    adapt.accept(chosen);
    properties.putAll(chosen);
    properties.setProperty("log.dirs", folder.resolve("logs").toString());
    command =
        Command.java(
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-XX:MetaspaceSize=256m",
                "-XX:-UsePerfData",
                "-Djava.io.tmpdir=" + folder,
                "-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls="
                    + chosen.getOrDefault("sasl.oauthbearer.jwks.endpoint.url", ""),
                "-Dlogback.configurationFile=" + Disk.write(folder.resolve("logback.xml"), LOGGING))
            .withAll(ClassArchive.BROKER.options())
            .with(
                BrokerMain.class.getName(), store(properties, folder.resolve("server.properties")))
            .env("CLASSPATH", System.getProperty("java.class.path"));
  }

  @Override
  public void start() {
    if (process == null || !process.isAlive()) {
      ChildProcess started = sandbox.start("kafka", command);
      process = started.awaitReady(() -> started.log().contains(BrokerMain.READY));
    }
  }

  @Override
  public void stop() {
    if (process != null) {
      process.kill();
    }
  }

  private static Path store(Properties properties, Path file) {
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, null);
      return file;
    } catch (IOException e) {
      throw new SandboxException("cannot write " + file, e);
    }
  }
}
