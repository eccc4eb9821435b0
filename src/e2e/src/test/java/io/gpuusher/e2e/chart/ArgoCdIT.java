package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.sandbox.Sandbox;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Tests a release that is rendered offline and then applied, as Argo CD does. */
class ArgoCdIT {
  private static final String VALUES = "webhook: {timeoutSeconds: 30}";
  private static final String SECRET = "gpu-usher-tls";

  @Test
  void noSyncChangesTheCertificateOrFailsAnAdmission() {
    try (Release release = new Release(new Sandbox())) {
      release.sync(VALUES);
      new Replica(release).launch().awaitReady();
      Map<String, String> secret = release.secret(SECRET);

      try (NewPods pods = NewPods.dryRuns(release)) {
        release.sync(VALUES);
        release.sync(VALUES, "--server-side", "--force-conflicts");
        // What a sync with Replace=true does to the Secret.
        release.api.patch(Release.OBJECTS + "/secrets/" + SECRET, "data: null");
        await().until(() -> release.secret(SECRET).equals(secret));
        pods.awaitMore();
      }

      assertThat(release.caBundles()).containsOnly(secret.get("ca.crt"));
    }
  }
}
