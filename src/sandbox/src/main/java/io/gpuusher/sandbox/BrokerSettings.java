package io.gpuusher.sandbox;

import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The configuration of a one-node KRaft cluster, for a container and for a child process alike.
 *
 * @param port the port on which clients on this machine connect to the plain listener
 * @param securePort the same for the SASL_SSL listener, which is open only when there is a {@code
 *     keyStore}
 * @param keyStore the PEM key and certificate of the SASL_SSL listener
 */
record BrokerSettings(int port, int securePort, @Nullable String keyStore) {
  static final String SCRAM = "SCRAM-SHA-512";

  /**
   * The addresses that the broker binds. In a container they differ from the addresses that clients
   * connect to.
   */
  record Sockets(String host, int plain, int secure, int internal, int controller) {}

  Map<String, String> properties(Sockets sockets, String keyStoreFile) {
    String listeners =
        "PLAINTEXT://%1$s:%2$d,BROKER://%1$s:%3$d,CONTROLLER://%1$s:%4$d"
            .formatted(sockets.host(), sockets.plain(), sockets.internal(), sockets.controller());
    String advertised =
        "PLAINTEXT://%1$s:%2$d,BROKER://%1$s:%3$d,CONTROLLER://%1$s:%4$d"
            .formatted(Loopback.HOST, port, sockets.internal(), sockets.controller());
    Map<String, String> all = new TreeMap<>();
    if (keyStore != null) {
      listeners += ",SECURE://" + sockets.host() + ":" + sockets.secure();
      advertised += ",SECURE://" + Loopback.HOST + ":" + securePort;
      all.put("sasl.enabled.mechanisms", SCRAM);
      all.put(
          "listener.name.secure.scram-sha-512.sasl.jaas.config",
          "org.apache.kafka.common.security.scram.ScramLoginModule required;");
      // Every user may do everything until a test adds an ACL. Clients of the plain listener are
      // exempt from ACLs.
      all.put("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer");
      all.put("super.users", "User:ANONYMOUS");
      all.put("allow.everyone.if.no.acl.found", "true");
      all.put("ssl.keystore.type", "PEM");
      all.put("ssl.keystore.location", keyStoreFile);
    }
    all.put("node.id", "1");
    all.put("process.roles", "broker,controller");
    all.put("listeners", listeners);
    all.put("advertised.listeners", advertised);
    all.put(
        "listener.security.protocol.map",
        "PLAINTEXT:PLAINTEXT,BROKER:PLAINTEXT,CONTROLLER:PLAINTEXT,SECURE:SASL_SSL");
    all.put("inter.broker.listener.name", "BROKER");
    all.put("controller.listener.names", "CONTROLLER");
    all.put("controller.quorum.voters", "1@" + Loopback.HOST + ":" + sockets.controller());
    all.put("offsets.topic.replication.factor", "1");
    all.put("offsets.topic.num.partitions", "1");
    all.put("transaction.state.log.replication.factor", "1");
    all.put("transaction.state.log.min.isr", "1");
    all.put("group.initial.rebalance.delay.ms", "0");
    // A killed broker cannot register again until its old session has ended.
    all.put("broker.heartbeat.interval.ms", "250");
    all.put("broker.session.timeout.ms", "3000");
    all.put("log.cleaner.dedupe.buffer.size", "2097152");
    return all;
  }
}
