package io.gpuusher.sandbox;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * A real image registry (CNCF Distribution) on a loopback port, for the tests of image look-ups.
 */
public final class Registry {
  private final Sandbox sandbox;
  private final int port = Loopback.freePort();
  private final Command command;
  private ChildProcess process;

  Registry(Sandbox sandbox, Map<String, String> environment) {
    this.sandbox = sandbox;

    Path folder = sandbox.newFolder("registry-data");
    String configuration =
        """
        version: 0.1
        storage: {filesystem: {rootdirectory: "%s"}, delete: {enabled: true}}
        http: {addr: "%s"}
        """
            .formatted(folder, address());
    Path file = Disk.write(folder.resolve("config.yml"), configuration);
    command =
        new Command(
            List.of(Tool.REGISTRY.path().toString(), "serve", file.toString()), environment, null);
    process = launch();
  }

  /** Returns the host and port with which the names of this registry's images start. */
  public String address() {
    return Loopback.HOST + ":" + port;
  }

  /** Returns the access log of the running process, which has one line for each request. */
  public synchronized String log() {
    return process.log();
  }

  public synchronized void stop() {
    process.kill();
  }

  /** Starts the registry again with the same port and images, unless it is running. */
  public synchronized void start() {
    if (!process.isAlive()) {
      process = launch();
    }
  }

  private ChildProcess launch() {
    return sandbox.start("registry", command).awaitReady(() -> Loopback.isListening(port));
  }
}
