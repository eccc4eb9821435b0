package io.gpuusher.sandbox;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * A temporary folder and the servers that a test has started in it. Closing the sandbox, or the end
 * of the JVM, kills the servers and deletes the folder. Servers may be started from several threads
 * at once.
 */
public final class Sandbox implements AutoCloseable {
  private final Path folder =
      Disk.freshDirectory(Path.of(System.getProperty("java.io.tmpdir")), "usher-sandbox");
  private final Guard guard = Guard.deleting(folder);
  private final Thread hook = new Thread(this::tearDown, "sandbox-shutdown");
  private final Deque<Runnable> cleanups = new ArrayDeque<>();
  private final CertificateAuthority authority = new CertificateAuthority(folder);
  private boolean closed;

  public Sandbox() {
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /** Creates an empty folder that is deleted with the sandbox. */
  public Path newFolder(String name) {
    return Disk.freshDirectory(folder, name);
  }

  /** Returns the authority that signs every certificate in this sandbox. */
  public CertificateAuthority authority() {
    return authority;
  }

  /** Starts etcd and kube-apiserver, with any further flags for kube-apiserver. */
  public ControlPlane startControlPlane(String... apiServerFlags) {
    return new ControlPlane(this, List.of(apiServerFlags));
  }

  public Kafka startKafka() {
    return new Kafka(this, false, null);
  }

  /**
   * Starts a broker whose properties {@code adapt} may change. Such a broker is always a child
   * process.
   */
  public Kafka startKafka(Consumer<Map<String, String>> adapt) {
    return new Kafka(this, false, adapt);
  }

  /** Starts a broker that also has a SASL_SSL listener: see {@link Kafka#secureProperties}. */
  public Kafka startSecureKafka() {
    return new Kafka(this, true, null);
  }

  /** Starts an image registry, with any further settings such as {@code REGISTRY_AUTH=htpasswd}. */
  public Registry startRegistry(Map<String, String> environment) {
    return new Registry(this, environment);
  }

  public Registry startRegistry() {
    return startRegistry(Map.of());
  }

  /** Starts any program, with a log file of its own. */
  public ChildProcess start(String name, Command command) {
    ChildProcess child = command.start(newFolder(name).resolve(name + ".log"));
    onClose(child::kill);
    return child;
  }

  synchronized void onClose(Runnable cleanup) {
    if (closed) {
      cleanup.run();
      throw new SandboxException("the sandbox is closed");
    }
    cleanups.push(cleanup);
  }

  @Override
  public void close() {
    tearDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException expected) {
      // The JVM is already shutting down, and the hook will find nothing left to do.
    }
  }

  private synchronized void tearDown() {
    closed = true;
    while (!cleanups.isEmpty()) {
      cleanups.pop().run();
    }
    Disk.deleteTree(folder);
    guard.dismiss();
  }
}
