package io.gpuusher.e2e.chart;

import static org.awaitility.Awaitility.await;

import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Sandbox;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/**
 * Tests a rolling restart with the user's own Secret and {@code failurePolicy: Fail}, so that every
 * lost call fails a pod.
 */
class RollingRestartIT {
  private final Release release = new Release(new Sandbox());

  @AfterEach
  void stop() {
    release.close();
  }

  @Test
  void neitherARollingRestartNorACertificateSwapFailsAnAdmission() {
    store(newPair());
    release.apply(
        """
        webhook: {failurePolicy: Fail, timeoutSeconds: 30}
        scheduler: {mode: none}
        config: {shutdownDelay: 2}
        tls:
          source: secret
          secret:
            name: own
            caBundle: |
        """
            + Chart.read(release.sandbox.authority().certFile()).indent(6));
    List<Replica> old = List.of(new Replica(release).launch(), new Replica(release).launch());
    old.forEach(Replica::awaitReady);

    try (NewPods pods = NewPods.dryRuns(release)) {
      List<Replica> fresh = pods.whileReplacing(old);

      CertifiedKey renewed = newPair();
      store(renewed);
      fresh.forEach(Replica::mountVolumes);
      awaitServing(fresh, renewed);
      pods.awaitMore();

      store(new CertifiedKey(newPair().certFile(), renewed.keyFile()));
      fresh.forEach(Replica::mountVolumes);
      await()
          .atMost(Chart.LIMIT)
          .until(
              () ->
                  fresh.stream()
                      .allMatch(replica -> Metrics.sum(replica, "usher_certificate_broken") == 1));
      awaitServing(fresh, renewed);
      pods.awaitMore();
    }
  }

  private CertifiedKey newPair() {
    return release.sandbox.authority().server(Chart.NAME + "." + Chart.NAMESPACE + ".svc");
  }

  private void store(CertifiedKey pair) {
    release.putSecret("own", Map.of("tls.crt", pair.certPem(), "tls.key", pair.keyPem()));
  }

  private void awaitServing(List<Replica> replicas, CertifiedKey pair) {
    release.awaitServing(
        replicas, Chart.read(release.sandbox.authority().certFile()), pair.certPem());
  }
}
