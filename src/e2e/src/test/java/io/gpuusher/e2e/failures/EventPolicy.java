package io.gpuusher.e2e.failures;

import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.sandbox.Tool;
import java.nio.file.Path;
import java.time.Duration;

/** The chart's policy on who may report a failed sandbox. */
final class EventPolicy {
  private static final String GROUP = "/apis/admissionregistration.k8s.io/v1/";

  private EventPolicy() {}

  /** Installs the policy, which takes effect about a second later. */
  static void install(Stage stage) {
    var objects =
        Documents.parse(
            Tool.HELM
                .command("template", Path.of(System.getProperty("usher.root"), "charts/gpu-usher"))
                .with("--set=image.repository=example.test/gpu-usher")
                .with("--show-only=templates/sandbox-events.yaml")
                .run(Duration.ofMinutes(1))
                .orThrow());
    stage.api().create(GROUP + "validatingadmissionpolicies", objects.get(0).root().node());
    stage.api().create(GROUP + "validatingadmissionpolicybindings", objects.get(1).root().node());
  }
}
