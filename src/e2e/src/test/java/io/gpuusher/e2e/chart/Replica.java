package io.gpuusher.e2e.chart;

import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Pem;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import tools.jackson.databind.JsonNode;

/** A replica of the service, run from the chart's pod template as a kubelet would run it. */
final class Replica {
  private static final AtomicInteger COUNT = new AtomicInteger();
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Release release;
  private final LocalPod pod;
  private ChildProcess service;

  Replica(Release release) {
    this(release, "replica-" + COUNT.incrementAndGet());
  }

  Replica(Release release, String name) {
    this.release = release;
    pod = new LocalPod(release, release.podTemplate(), name);
  }

  /** Updates the mounted volumes from changed Secrets. */
  void mountVolumes() {
    pod.mountVolumes();
  }

  Replica launch() {
    Command java =
        ShippedJar.command(
            "@" + Chart.ROOT.resolve("src/app/jvm/service.options"),
            "-Djava.io.tmpdir=" + pod.root.resolve("tmp"));
    service =
        release.sandbox.start(
            "usher", java.withAll(pod.arguments()).env("KUBECONFIG", pod.kubeconfig));
    return this;
  }

  /** Waits until the replica's probes pass, and then adds it to the Services. */
  Replica awaitReady() {
    service.awaitReady(
        () -> Stream.of("startupProbe", "livenessProbe", "readinessProbe").allMatch(this::passes));
    release.service.add(port("webhook"));
    release.extenderService.add(pod.port(8888));
    return this;
  }

  /** SIGTERM comes first, and the Service drops the replica only later, as in a cluster. */
  void terminate() {
    service.signal("TERM");
    Wait.until("the replica says that it is not ready", () -> !passes("readinessProbe"));
    leaveServices();
    service.awaitExit(
        Duration.ofSeconds(pod.json.at("/spec/terminationGracePeriodSeconds").asInt()));
  }

  void crash() {
    service.kill();
    leaveServices();
  }

  ChildProcess process() {
    return service;
  }

  /** The certificate that a new connection is shown, which {@code caFile} must have signed. */
  Certificate certificate(Path caFile) throws IOException {
    try (var socket =
        (SSLSocket)
            Pem.sslContext(caFile)
                .getSocketFactory()
                .createSocket(InetAddress.getLoopbackAddress(), port("webhook"))) {
      return socket.getSession().getPeerCertificates()[0];
    }
  }

  String metrics() {
    URI uri = URI.create("http://%s:%d/metrics".formatted(Loopback.HOST, port("ops")));
    return Http.send(HTTP, HttpRequest.newBuilder(uri).build()).body();
  }

  /** The chart declares no port for the console, which only port-forward reaches. */
  int consolePort() {
    return pod.port(8081);
  }

  int port(String name) {
    return pod.port(name);
  }

  private boolean passes(String probe) {
    JsonNode get = pod.container.path(probe).path("httpGet");
    return Loopback.answersOk(port(get.path("port").asString()), get.path("path").asString());
  }

  private void leaveServices() {
    release.service.remove(port("webhook"));
    release.extenderService.remove(pod.port(8888));
  }
}
