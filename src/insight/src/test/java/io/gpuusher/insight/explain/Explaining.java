package io.gpuusher.insight.explain;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.insight.manifest.Manifest;
import java.time.Instant;
import java.util.List;

/** Builds manifests and runs explain on them, for tests. */
final class Explaining {
  static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  static final Explainer EXPLAINER = explainer(AdmissionSettings.DEFAULT);

  private Explaining() {}

  static Explainer explainer(AdmissionSettings settings) {
    return new Explainer(
        Decoders.defaults(),
        new Admission(settings, NeedsResolver.DEFAULT, Catalogue.BUILT_IN),
        PlacementSettings.DEFAULT);
  }

  static Manifest manifest(String text) {
    return Manifest.parse(text, GpuResources.DEFAULT, "default");
  }

  /** {@code @} in the annotations stands for our prefix. */
  static String pod(String annotations, String limits, String spec) {
    return """
        kind: Pod
        metadata:
          name: p
          annotations: {%s}
        spec: {containers: [{name: c, image: app, resources: {limits: {%s}}}], %s}
        """
        .formatted(annotations.replace("@", Declaration.PREFIX), limits, spec);
  }

  static Explanation explain(String text, Fleet fleet) {
    return EXPLAINER.explain(manifest(text), fleet, NOW);
  }

  static Report report(String text, Node... nodes) {
    return explain(text, Fixtures.fleet(List.of(nodes))).workloads().get(0);
  }

  static List<String> codes(Scored verdict) {
    return verdict.verdict().objections().stream().map(reason -> reason.code().name()).toList();
  }
}
