package io.gpuusher.e2e.chart;

import io.gpuusher.e2e.stage.Http;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Tool;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.UUID;

/** Runs a pod of the scheduler's Deployment, which calls the extender through its Service. */
final class BundledScheduler {
  private BundledScheduler() {}

  static ChildProcess start(Release release) {
    // A kubelet too waits until the Secret has the keys that the pod mounts.
    Wait.until(
        "a replica has stored the scheduler's certificate",
        () -> release.secret("gpu-usher-extender-tls").containsKey("tls.key"));
    var pod =
        new LocalPod(
            release,
            release.api.get(Release.APPS + "/deployments/gpu-usher-scheduler").at("/spec/template"),
            "scheduler-" + UUID.randomUUID());
    CertifiedKey serving = release.sandbox.authority().server();
    Command command =
        Tool.KUBE_SCHEDULER.command(
            "--tls-cert-file", serving.certFile(), "--tls-private-key-file", serving.keyFile());
    int port = pod.port("scheduler");
    URI probe =
        URI.create("https://" + Loopback.HOST + ":" + port)
            .resolve(pod.container.at("/readinessProbe/httpGet/path").asString());
    HttpClient client =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .sslContext(release.sandbox.authority().sslContext())
            .build();
    return release
        .sandbox
        .start("scheduler", command.withAll(pod.arguments()))
        .awaitReady(
            () ->
                Loopback.isListening(port)
                    && Http.send(client, HttpRequest.newBuilder(probe).build()).statusCode()
                        == 200);
  }
}
