package io.gpuusher.e2e.stage;

import static java.util.Objects.requireNonNull;

import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * One replica of the shipped jar, on loopback ports that it keeps over restarts. The replica looks
 * up no image unless a test's settings name a registry.
 */
public final class Usher {
  private final Sandbox sandbox;
  private final Path kubeconfig;
  private final Path folder;
  private final HttpClient http;
  private final Map<String, Integer> ports =
      Stream.of("webhook", "extender", "ops", "console")
          .collect(Collectors.toMap(name -> name, name -> Loopback.freePort()));
  private final CertifiedKey certificate;
  private List<String> jvmOptions =
      Stream.concat(Stream.of("-Xmx512m"), ShippedJar.quickStart().stream()).toList();
  private @Nullable ChildProcess process;

  /**
   * Prepares a replica without starting it. {@code settings} is YAML that is merged over this
   * class's defaults.
   */
  public Usher(Sandbox sandbox, Path kubeconfig, String settings) {
    this.sandbox = sandbox;
    this.kubeconfig = kubeconfig;
    this.folder = sandbox.newFolder("usher");
    this.certificate = sandbox.authority().server();
    this.http =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .sslContext(sandbox.authority().sslContext())
            .build();
    configure(settings);
  }

  public static Path jar() {
    return Path.of(
        requireNonNull(System.getProperty("usher.root"), "usher.root"),
        "src/app/target/gpu-usher.jar");
  }

  /** Replaces the settings, which takes effect at the next start. */
  public void configure(String settings) {
    ObjectNode config = Json.object();
    ports.forEach(
        (name, port) -> config.putObject(name).put("address", Loopback.HOST).put("port", port));
    config
        .withObjectProperty("webhook")
        .put("certFile", certificate.certFile().toString())
        .put("keyFile", certificate.keyFile().toString());
    config.putObject("images").putArray("registries");
    config.putObject("events").put("dataDir", dataDir().toString());
    if (!settings.isBlank()) {
      merge(config, Api.yaml(settings));
    }
    try {
      Files.writeString(configFile(), config.toPrettyString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void merge(ObjectNode base, ObjectNode over) {
    over.properties()
        .forEach(
            entry -> {
              if (base.path(entry.getKey()) instanceof ObjectNode inner
                  && entry.getValue() instanceof ObjectNode more) {
                merge(inner, more);
              } else {
                base.set(entry.getKey(), entry.getValue());
              }
            });
  }

  /** Replaces the default JVM options, which favour a quick start over peak speed. */
  public Usher jvmOptions(String... options) {
    jvmOptions = List.of(options);
    return this;
  }

  /** Returns any command of the jar, set up to run against this cluster. */
  public Command command(Object... arguments) {
    return Command.java()
        .withAll(jvmOptions)
        .with("-jar", jar())
        .with(arguments)
        .env("KUBECONFIG", kubeconfig);
  }

  /** Starts the replica without waiting until it is ready. */
  public ChildProcess launch() {
    return launch(UnaryOperator.identity());
  }

  /** Starts the replica without waiting, after {@code adapted} has changed its command. */
  public ChildProcess launch(UnaryOperator<Command> adapted) {
    process = sandbox.start("usher", adapted.apply(command("serve", "--config", configFile())));
    return process;
  }

  /** Starts the replica, and returns when it is ready. */
  public Usher start() {
    launch().awaitReady(this::isReady);
    return this;
  }

  public boolean isReady() {
    return Loopback.answersOk(port("ops"), "/readyz");
  }

  public ChildProcess process() {
    return requireNonNull(process, "not started");
  }

  public Path configFile() {
    return folder.resolve("usher.json");
  }

  public Path dataDir() {
    return folder.resolve("data");
  }

  /** Returns the certificate and key that the webhook serves. */
  public CertifiedKey certificate() {
    return certificate;
  }

  /**
   * Returns the port of the listener {@code webhook}, {@code extender}, {@code ops} or {@code
   * console}.
   */
  public int port(String listener) {
    return requireNonNull(ports.get(listener), listener);
  }

  public String url(String listener) {
    return (listener.equals("webhook") ? "https://" : "http://")
        + Loopback.HOST
        + ":"
        + port(listener);
  }

  public HttpResponse<String> get(String listener, String path) {
    return Http.send(http, HttpRequest.newBuilder(URI.create(url(listener) + path)).build());
  }

  public HttpResponse<String> post(String listener, String path, String json) {
    return Http.send(
        http,
        HttpRequest.newBuilder(URI.create(url(listener) + path))
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(json))
            .build());
  }

  /**
   * The sum of a metric's series whose labels hold each of {@code labels}, such as {@code
   * state="ready"}.
   */
  public double metric(String name, String... labels) {
    return get("ops", "/metrics")
        .body()
        .lines()
        .filter(
            line ->
                (line.startsWith(name + " ") || line.startsWith(name + "{"))
                    && Arrays.stream(labels).allMatch(line::contains))
        .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
        .sum();
  }
}
