package io.gpuusher.sandbox;

import static java.util.Objects.requireNonNullElse;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.KafkaFuture;
import org.jspecify.annotations.Nullable;

/**
 * A one-node Kafka cluster for tests. It runs in a container if a Docker engine answers, and
 * otherwise as a child process. {@code USHER_KAFKA=process} chooses the child process without
 * looking for an engine.
 */
public final class Kafka {
  private static final String USER = "usher";

  private final String password = UUID.randomUUID().toString();
  private final Path caFile;
  private final BrokerSettings settings;
  private final Broker broker;

  Kafka(Sandbox sandbox, boolean secure, @Nullable Consumer<Map<String, String>> adapt) {
    caFile = sandbox.authority().certFile();
    settings =
        new BrokerSettings(
            Loopback.freePort(), Loopback.freePort(), secure ? keyStore(sandbox) : null);
    boolean container =
        adapt == null
            && !"process".equals(System.getenv("USHER_KAFKA"))
            && ContainerBroker.isAvailable();
    broker =
        container
            ? new ContainerBroker(sandbox, settings)
            : new ProcessBroker(sandbox, settings, requireNonNullElse(adapt, unchanged -> {}));
    start();
    if (secure) {
      var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_512, 4096);
      var user = new UserScramCredentialUpsertion(USER, scram, password);
      call("add a SCRAM user", admin -> admin.alterUserScramCredentials(List.of(user)).all());
    }
  }

  /** Adds a listener on loopback to a broker's properties. */
  public static void addListener(
      Map<String, String> broker, String name, String protocol, int port, String advertised) {
    broker.merge("listeners", "," + name + "://" + Loopback.HOST + ":" + port, String::concat);
    broker.merge("advertised.listeners", "," + name + "://" + advertised, String::concat);
    broker.merge("listener.security.protocol.map", "," + name + ":" + protocol, String::concat);
  }

  /** Returns the address of the plain listener. */
  public String bootstrapServers() {
    return Loopback.HOST + ":" + settings.port();
  }

  /** Returns all the properties that a client needs to log in on the SASL_SSL listener. */
  public Map<String, String> secureProperties() {
    if (settings.keyStore() == null) {
      throw new SandboxException("this broker has no SASL_SSL listener; use startSecureKafka");
    }
    return Map.of(
        "bootstrap.servers",
        Loopback.HOST + ":" + settings.securePort(),
        "security.protocol",
        "SASL_SSL",
        "sasl.mechanism",
        BrokerSettings.SCRAM,
        "sasl.jaas.config",
        "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"%s\" password=\"%s\";"
            .formatted(USER, password),
        "ssl.truststore.type",
        "PEM",
        "ssl.truststore.location",
        caFile.toString());
  }

  /** Kills the broker, as a crash would. The records that it acknowledged are kept. */
  public synchronized void stop() {
    broker.stop();
  }

  /** Starts the broker again with the same ports and data, unless it is running. */
  public synchronized void start() {
    broker.start();
    call("reach the broker", admin -> admin.listTopics().names());
  }

  private void call(String what, Function<Admin, KafkaFuture<?>> request) {
    try (Admin admin =
        Admin.create(Map.<String, Object>of("bootstrap.servers", bootstrapServers()))) {
      request.apply(admin).get();
    } catch (ExecutionException e) {
      throw new SandboxException("cannot " + what, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SandboxException("cannot " + what, e);
    }
  }

  private static String keyStore(Sandbox sandbox) {
    CertifiedKey serving = sandbox.authority().server();
    return serving.keyPem() + serving.certPem();
  }
}
