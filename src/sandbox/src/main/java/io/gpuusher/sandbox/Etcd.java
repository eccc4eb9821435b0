package io.gpuusher.sandbox;

import java.nio.file.Path;
import java.time.Duration;

/**
 * The etcd of a {@link ControlPlane}: a single member that skips fsync, since no test needs its
 * data to survive a power cut.
 */
final class Etcd {
  private final Sandbox sandbox;
  private final int port = Loopback.freePort();
  private final String peer = "http://" + Loopback.HOST + ":" + Loopback.freePort();
  private Path data;
  private ChildProcess process;

  Etcd(Sandbox sandbox) {
    this.sandbox = sandbox;
    data = sandbox.newFolder("etcd-data");
    process = launch(data);
  }

  String url() {
    return "http://" + Loopback.HOST + ":" + port;
  }

  /** Returns a copy of the data folder, as a crash at this moment would leave it. */
  Path backUp() {
    Path copy = sandbox.newFolder("etcd-data");
    process.signal("STOP");
    try {
      Command.of("cp", "-R", data.resolve("member"), copy).run(Duration.ofMinutes(1)).orThrow();
    } finally {
      process.signal("CONT");
    }
    return copy;
  }

  void restore(Path backup) {
    process.kill();
    Disk.deleteTree(data);
    data = backup;
    process = launch(data);
  }

  private ChildProcess launch(Path folder) {
    Command command =
        Tool.ETCD
            .command(
                "--data-dir=" + folder,
                "--listen-client-urls=" + url(),
                "--advertise-client-urls=" + url(),
                "--listen-peer-urls=" + peer,
                "--initial-advertise-peer-urls=" + peer,
                "--initial-cluster=default=" + peer,
                "--heartbeat-interval=60",
                "--election-timeout=300",
                "--quota-backend-bytes=8000000000")
            // This is set as a variable, because an etcd that lacks the setting would refuse it as
            // a flag.
            .env("ETCD_UNSAFE_NO_FSYNC", true);
    return sandbox.start("etcd", command).awaitReady(() -> Loopback.answersOk(port, "/health"));
  }
}
