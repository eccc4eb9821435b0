package io.gpuusher.insight.doctor;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Builds fleets and runs doctor on them, for tests. */
final class Examining {
  static final Instant NOW = Instant.parse("2030-01-01T00:00:00Z");
  static final ClusterFacts WITH_CLASS =
      ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia"));
  static final Doctor DOCTOR = doctor(NeedsResolver.DEFAULT);
  static final String CUDA_12_4 = "nvidia/cuda:12.4.1-runtime";

  private Examining() {}

  static Doctor doctor(NeedsResolver resolver) {
    return new Doctor(resolver, AdmissionSettings.DEFAULT, image -> Optional.empty());
  }

  /** A T4 on driver 550 with nothing wrong. */
  static Fixtures.NodeBuilder sound(String name) {
    return Fixtures.node(name).t4().gpus(2).taint("nvidia.com/gpu", "present", "NoSchedule");
  }

  static Fleet fleet(List<Fixtures.NodeBuilder> nodes, Fixtures.PodBuilder... pods) {
    return Fixtures.fleet(
        WITH_CLASS,
        nodes.stream().map(Fixtures.NodeBuilder::build).toList(),
        Arrays.stream(pods).map(pod -> pod.tolerating().tracked()).toArray(TrackedPod[]::new));
  }

  /** Returns a line for each finding, such as {@code WARNING DriverDrift [a, b]}. */
  static List<String> outline(Checkup checkup) {
    return checkup.findings().stream()
        .map(it -> it.severity() + " " + it.code().spelling() + " " + it.subjects())
        .toList();
  }
}
