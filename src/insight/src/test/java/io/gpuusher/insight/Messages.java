package io.gpuusher.insight;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.admission.WorkloadWarnings;
import io.gpuusher.core.admission.affinity.AffinityMode;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Notice;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.doctor.Finding;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.insight.explain.Explanation;
import io.gpuusher.insight.manifest.Manifest;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Collects what Usher tells people about one pod in one fleet, for the tests of wording. */
record Messages(Admission admission, List<Node> nodes, Manifest parsed) {
  private static final Instant NOW = Instant.EPOCH;
  private static final PodStatus UNSCHEDULABLE =
      new PodStatus(
          "Pending",
          "",
          new PodStatus.Scheduled(false, "Unschedulable", "", NOW),
          NOW,
          null,
          null,
          null,
          null);
  private static final Admission USUAL = admission(AffinityMode.AUTO);
  private static final Admission WITHOUT_AFFINITY = admission(AffinityMode.NEVER);
  private static final Decoders DECODERS = Decoders.defaults();
  private static final Doctor DOCTOR =
      new Doctor(NeedsResolver.DEFAULT, AdmissionSettings.DEFAULT, image -> Optional.empty());

  Messages(String manifest, List<Node> nodes) {
    this(USUAL, nodes, Manifest.parse(manifest, GpuResources.DEFAULT, "default"));
  }

  /** Skips the planning of node affinity, which is most of the cost of a generated case. */
  static Messages quick(String manifest, List<Node> nodes) {
    return new Messages(
        WITHOUT_AFFINITY, nodes, Manifest.parse(manifest, GpuResources.DEFAULT, "default"));
  }

  private static Admission admission(AffinityMode affinity) {
    var settings =
        new AdmissionSettings(
            "nvidia",
            AdmissionSettings.DEFAULT.tolerations(),
            Routing.to(""),
            true,
            false,
            affinity);
    return new Admission(settings, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
  }

  /** Returns a Pod's manifest. The last two arguments are YAML that goes between braces. */
  static String pod(String image, String args, long gpus, String annotations, String spec) {
    return """
        kind: Pod
        metadata: {name: p, annotations: {%s}}
        spec: {containers: [{name: c, image: "%s", args: [%s], resources: {limits: {nvidia.com/gpu: %d}}}], %s}
        """
        .formatted(annotations, image, args.replace(" ", ", "), gpus, spec);
  }

  Explanation explanation() {
    return new Explainer(DECODERS, admission, PlacementSettings.DEFAULT)
        .explain(parsed(), Fixtures.fleet(nodes), NOW);
  }

  Decision decision() {
    return admission.decide(pod(), Fixtures.fleet(nodes));
  }

  /** Returns the lines that kubectl prints for a Deployment with this pod as its template. */
  List<String> workloadWarnings(int replicas) {
    return WorkloadWarnings.of(pod(), replicas, decision(), Fixtures.fleet(nodes)).stream()
        .flatMap(it -> it.lines("Deployment chat: ").stream())
        .map(Warning.PREFIX::concat)
        .toList();
  }

  /** Returns the Event that the pod gets once a scheduler has found no node for it. */
  Optional<String> event() {
    TrackedPod waiting = waiting();
    Fleet fleet = Fixtures.fleet(nodes, waiting);
    return Notice.about(
            waiting,
            fleet,
            () -> Diagnosis.of(waiting, fleet, new NodeFilter()),
            () -> Blockers.of(waiting, fleet, new NodeFilter()))
        .map(Notice::message);
  }

  Optional<Finding> finding() {
    return DOCTOR.examine(Fixtures.fleet(nodes, waiting()), NOW).findings().stream()
        .filter(it -> it.code() == Finding.Code.POD_FITS_NOWHERE)
        .findFirst();
  }

  private TrackedPod waiting() {
    Mutation mutation = ((Decision.Admitted) decision()).mutation();
    Pod pod = mutation.applyTo(pod(), ClusterFacts.NONE);
    return new TrackedPod(
        pod.withUid("uid").withResourceVersion("1").withOwner(null).withStatus(UNSCHEDULABLE),
        mutation.needs(),
        true);
  }

  private Pod pod() {
    return parsed().workloads().get(0).podIn(Fixtures.fleet(nodes));
  }
}
