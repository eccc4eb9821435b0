package io.gpuusher.sandbox;

import java.io.IOException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.tools.StorageTool;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * The main class of a {@link ProcessBroker}. It formats the broker's storage and then runs the
 * broker, both in one JVM, because starting two JVMs takes twice as long.
 */
public final class BrokerMain {
  static final String READY = "The sandbox broker is ready";

  private BrokerMain() {}

  /** Runs the broker whose properties file is the first argument. */
  public static void main(String[] arguments) throws IOException {
    String[] format = {
      "format",
      "--config",
      arguments[0],
      "--cluster-id",
      "Z3B1LXVzaGVyLXNhbmRieA",
      "--ignore-formatted"
    };
    int status = StorageTool.execute(format, System.out);
    if (status != 0) {
      System.exit(status);
    }
    try {
      var server =
          new KafkaRaftServer(
              KafkaConfig.fromProps(Utils.loadProps(arguments[0]), false), Time.SYSTEM);
      server.startup();
      System.out.println(READY);
      server.awaitShutdown();
    } catch (RuntimeException e) {
      // The threads of a half-started broker would keep this JVM alive, and the test would wait for
      // it until its timeout.
      System.err.println(Utils.stackTrace(e));
      System.exit(1);
    }
  }
}
