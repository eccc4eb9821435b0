package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.sandbox.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Upgrades from the objects that the released charts rendered, while pods are being created. The
 * old replicas have the old pod template, settings and rights, and run the current jar.
 */
class UpgradeIT {
  private static final String QUICK = "config: {shutdownDelay: 2}\nwebhook: {timeoutSeconds: 30}\n";
  private static final String EXTERNAL = QUICK + "scheduler: {mode: external}\n";

  private final Release release = new Release(new Sandbox());

  @AfterEach
  void stop() {
    release.close();
  }

  @Test
  void from020EveryPodIsMutatedAndPlacedAndTheServiceLosesTheSchedulersRights() {
    release.chart = released("0.2.0");
    release.apply(QUICK);
    Replica old = new Replica(release).launch();
    release.api.createAll(
        Api.NODES,
        IntStream.range(0, 20).mapToObj(n -> NodeJson.t4("t4-" + n, 100).json()).toList());
    release.plane.startScheduler("profiles: [{schedulerName: default-scheduler}]");
    old.awaitReady();
    Map<String, String> secret = release.secret("gpu-usher-tls");
    assertThat(release.allows(Chart.NAMESPACE, Chart.NAME, "delete", "pods")).isTrue();

    try (NewPods pods = NewPods.in("default", release)) {
      release.chart = Chart.FOLDER;
      release.apply("", "--reset-then-reuse-values");
      pods.awaitMore();
      pods.whileReplacing(List.of(old));
      BundledScheduler.start(release);
      await()
          .atMost(Chart.LIMIT)
          .until(
              () ->
                  release
                      .api
                      .list(Api.PODS)
                      .toString()
                      .contains("\"schedulerName\":\"gpu-usher\""));
    }

    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(release.api.list(Api.PODS))
                    .noneMatch(pod -> Stage.nodeOf(pod).isEmpty()));
    assertThat(release.secret("gpu-usher-tls")).isEqualTo(secret);
    assertThat(release.allows(Chart.NAMESPACE, Chart.NAME, "delete", "pods")).isFalse();
    rollBack();
    await()
        .untilAsserted(
            () ->
                assertThat(release.allows(Chart.NAMESPACE, Chart.NAME, "delete", "pods")).isTrue());
  }

  @Test
  void from010HelmKeepsTheCertificateAndCanRollBack() {
    release.chart = released("0.1.0");
    release.apply(EXTERNAL);
    Replica old = new Replica(release).launch().awaitReady();
    Map<String, String> secret = release.secret("gpu-usher-tls");

    try (NewPods pods = NewPods.dryRuns(release)) {
      release.chart = Chart.FOLDER;
      release.apply("", "--reset-then-reuse-values");
      Replica fresh = pods.whileReplacing(List.of(old)).get(0);
      assertThat(release.secret("gpu-usher-tls")).isEqualTo(secret);

      // That chart did not keep its CA's key, so adding a name requires a new CA.
      release.apply("", "--reset-then-reuse-values", "--set", "tls.extraNames={usher.test}");
      new Replica(release).launch().awaitReady();
      Map<String, String> renewed = release.secret("gpu-usher-tls");
      assertThat(renewed.get("ca.crt")).isNotEqualTo(secret.get("ca.crt"));
      release.awaitServing(List.of(fresh), renewed.get("ca.crt"), renewed.get("tls.crt"));
      pods.awaitMore();
    }

    rollBack();
    assertThat(release.caBundles()).containsExactly(secret.get("ca.crt"));
    assertThat(release.secret("gpu-usher-tls")).containsAllEntriesOf(secret);
  }

  /**
   * In external mode the certificates have been copied to the control plane, so an upgrade must not
   * change them.
   */
  @Test
  void from010TheManualsStepsCarryArgoCdOverWithTheSameCertificates() {
    release.chart = released("0.1.0");
    release.sync(EXTERNAL);
    Replica old = new Replica(release).launch().awaitReady();
    List<Map<String, String>> secrets = secrets();

    try (NewPods pods = NewPods.dryRuns(release)) {
      for (List<String> words : Chart.commands("../CHANGELOG.md", "kubectl annotate")) {
        release.plane.kubectl().withAll(words.subList(1, words.size())).run(Chart.LIMIT).orThrow();
      }
      release.chart = Chart.FOLDER;
      release.sync(EXTERNAL);
      pods.awaitMore();
      pods.whileReplacing(List.of(old));
    }

    assertThat(secrets()).isEqualTo(secrets);
    assertThat(release.caBundles()).containsOnly(secrets.get(0).get("ca.crt"));
    assertThat(release.dryRun("default", PodJson.of("pod", 1).needs("mode", "enforce")).message())
        .isEmpty();
  }

  private void rollBack() {
    release.plane.helm("rollback", Chart.NAME, 1, "-n", Chart.NAMESPACE).run(Chart.LIMIT).orThrow();
  }

  /** A chart whose only template is what that release rendered, with this test's port. */
  private Path released(String version) {
    String manifest =
        Chart.read(Chart.RESOURCES.resolve("released-" + version + ".yaml"))
            .replaceAll("(?<=port: |\"port\":)443\\b", "" + release.service.port());
    Path chart = release.sandbox.newFolder("chart");
    Chart.write(chart.resolve("templates/all.yaml"), manifest);
    Chart.write(
        chart.resolve("Chart.yaml"), "apiVersion: v2\nname: gpu-usher\nversion: " + version);
    return chart;
  }

  private List<Map<String, String>> secrets() {
    return Stream.of("gpu-usher-tls", "gpu-usher-client").map(release::secret).toList();
  }
}
