package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.node.ObjectNode;

/**
 * The environment of a benchmark: a real control plane and Kafka, on which it starts the servers to
 * be measured.
 */
final class Rig implements AutoCloseable {
  static final Path ROOT = Path.of(System.getProperty("usher.root", ".")).toAbsolutePath();

  static final String NAMESPACE = "usher";

  private static final String SETTLED = "settled";

  final Sandbox sandbox = new Sandbox();
  final Stage stage;
  final Kafka kafka;
  final Bulk bulk;

  private final Sizes sizes;
  private final List<ChildProcess> services = new ArrayList<>();

  Rig(Sizes sizes) {
    this.sizes = sizes;
    Rounds.progress("starting etcd, kube-apiserver and Kafka");
    CompletableFuture<Kafka> starting = CompletableFuture.supplyAsync(sandbox::startKafka);
    stage = new Stage(sandbox, "");
    kafka = starting.join();
    bulk = new Bulk(stage.plane(), sandbox.authority().sslContext());
    stage.api().create(Api.RUNTIME_CLASSES, named("nvidia").put("handler", "nvidia"));
  }

  /**
   * Creates the nodes and fills their GPUs as the layout says, then adds pods without GPUs up to
   * {@code leastPods}. Returns the number of pods.
   */
  int populate(int nodes, int leastPods) {
    record Binding(int node, int gpus) {}
    List<Binding> bindings = new ArrayList<>();
    int gpuNodes = sizes.layout.gpuNodes(nodes);
    for (int node = 0; node < gpuNodes; node++) {
      int size = 1 << (node % 7 % 3);
      for (int left = sizes.layout.gpusInUse(node); left > 0; left -= size) {
        bindings.add(new Binding(node, Math.min(size, left)));
      }
    }
    while (bindings.size() < leastPods) {
      bindings.add(new Binding(bindings.size() % nodes, 0));
    }
    Rounds.progress("creating %,d nodes and %,d pods".formatted(nodes, bindings.size()));
    stage.api().create(Api.NAMESPACES, named(SETTLED));
    bulk.forEach(
        nodes,
        (wire, index) ->
            wire.post(
                Api.NODES,
                Bulk.bytes(index < gpuNodes ? Nodes.node(index) : Nodes.withoutGpus(index))));
    bulk.forEach(
        bindings.size(),
        (wire, index) ->
            wire.post(
                Api.pods(SETTLED),
                Bulk.bytes(
                    Pods.bound(
                        "running-" + index,
                        bindings.get(index).gpus(),
                        bindings.get(index).node()))));
    return bindings.size();
  }

  Server startUsher() {
    return startUsher(
        """
        namespace: %s
        extender: {alwaysPack: true}
        events: {kafka: {bootstrap.servers: "%s"}}
        """
            .formatted(NAMESPACE, kafka.bootstrapServers()));
  }

  Server startScheduler(String configuration) {
    return new Server(stage.plane().startScheduler(configuration), 0, 0);
  }

  Server startFloor() {
    int extender = Loopback.freePort();
    int webhook = Loopback.freePort();
    CertifiedKey serving = stage.usher().certificate();
    Command command =
        Command.java()
            .withAll(serviceOptions(sizes))
            .with(Floor.class.getName(), extender, webhook, serving.certFile(), serving.keyFile())
            .env("CLASSPATH", System.getProperty("java.class.path"));
    return new Server(
        sandbox.start("floor", command).awaitReady(() -> Loopback.isListening(webhook)),
        extender,
        webhook);
  }

  /**
   * Gives the command a service account token and no kubeconfig, as in a pod. Reading a kubeconfig
   * makes fabric8 load all its model classes, which would inflate the memory figures.
   */
  Command asInAPod(Command command) {
    Path folder = sandbox.newFolder("token");
    ControlPlane plane = stage.plane();
    try {
      return command
          .env("KUBECONFIG", folder.resolve("absent"))
          .env("KUBERNETES_SERVICE_HOST", Loopback.HOST)
          .env("KUBERNETES_SERVICE_PORT", URI.create(plane.url()).getPort())
          .env("KUBERNETES_CERTS_CA_FILE", sandbox.authority().certFile())
          .env(
              "KUBERNETES_AUTH_SERVICEACCOUNT_TOKEN",
              Files.writeString(folder.resolve("token"), plane.adminToken()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The JVM options that the image gives to {@code service} or {@code agent}. */
  static String options(String role) {
    return "@" + ROOT.resolve("src/app/jvm/" + role + ".options");
  }

  static ObjectNode named(String name) {
    ObjectNode object = Json.object();
    object.putObject("metadata").put("name", name);
    return object;
  }

  @Override
  public void close() {
    try (sandbox) {
      // The JVM writes a flight recording only at an orderly exit.
      for (ChildProcess process : services) {
        if (sizes.jfr != null && process.isAlive()) {
          process.signal("CONT");
          process.stop();
        }
      }
    }
  }

  Server startUsher(String settings) {
    stage.api().create(Api.NAMESPACES, named(NAMESPACE));
    stage.usher().configure(settings);
    return launchUsher();
  }

  /** Stops the service, which may be suspended, and starts it again with the same settings. */
  Server restartUsher(Server running) {
    running.thaw();
    running.process().stop();
    return launchUsher();
  }

  private Server launchUsher() {
    Usher usher = stage.usher();
    List<String> options = serviceOptions(sizes);
    options.add("-Djava.io.tmpdir=" + sandbox.newFolder("tmp"));
    if (sizes.jfr != null) {
      options.add(
          "-XX:StartFlightRecording=settings=profile,filename="
              + sizes.jfr.resolve("usher.jfr").toAbsolutePath());
    }
    usher.jvmOptions(options.toArray(String[]::new));
    services.add(usher.launch(this::asInAPod).awaitReady(usher::isReady));
    return new Server(usher.process(), usher.port("extender"), usher.port("webhook"));
  }

  /** Returns the service's JVM options, with the heap that the chart's memory limit allows. */
  static List<String> serviceOptions(Sizes sizes) {
    List<String> options = new ArrayList<>(List.of(options("service"), "-Xmx512m"));
    options.addAll(sizes.jvm);
    return options;
  }
}
