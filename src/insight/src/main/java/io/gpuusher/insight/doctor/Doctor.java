package io.gpuusher.insight.doctor;

import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.defrag.Defragmenter;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import io.gpuusher.registry.image.ImageLookups;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Runs the checks of {@code usher doctor} on a snapshot of the cluster, for the command and the
 * console. Each group of checks has its own class in this package. The doctor does no I/O, and any
 * thread may call it.
 */
public record Doctor(NeedsResolver resolver, AdmissionSettings settings, ImageLookups lookups) {
  private static final Pattern DEVEL = Pattern.compile("(?:^|[-_.])devel(?:$|[-_.])");

  /** Runs the checks without the details that only a command reads. */
  public Checkup examine(Fleet fleet, Instant now) {
    return examine(fleet, () -> ClusterDetails.NONE, now);
  }

  /** Runs the checks. {@code details} is costly, and is called only if some pod waits for room. */
  public Checkup examine(Fleet fleet, Supplier<ClusterDetails> details, Instant now) {
    FindingCollector findings = new FindingCollector();
    List<Node> nodes = fleet.gpuNodes().map(NodeState::node).toList();
    String handler = fleet.cluster().handlerOf(settings.runtimeClass());
    boolean severalWorkers = NodeSetup.hasSeveralWorkers(fleet);
    for (Node node : nodes) {
      new NodeHealth(node, findings).check(handler, fleet.catalogue());
      new NodeSetup(node, findings).check(tolerationsUnder(fleet), severalWorkers);
    }
    fleet
        .deadAgents()
        .forEach(
            state ->
                findings.add(
                    Code.AGENT_GONE,
                    Severity.WARNING,
                    state.node(),
                    "an agent whose Lease has expired, so a GPU fault is neither noticed nor cleared",
                    "see the agent's pod on the node; if it is not to run there, delete its Lease and the annotation "
                        + NodeObject.DEVICES_ANNOTATION));
    modeLabels(fleet.cluster(), findings);
    LearnedFailures.check(fleet.cluster().lessons(), findings);
    crashes(fleet, now, findings);
    DriverDrift.check(nodes, findings);
    NodePools.check(nodes, fleet.cluster().pools(), findings);
    runtimeClass(fleet, findings);
    EnforcePreview enforcement = new EnforcePreview(resolver, fleet::historyOf);
    new MisplacedPods(enforcement, findings).check(fleet);
    var smallerGpus = new SmallerGpus(fleet, enforcement, tolerationsUnder(fleet));
    IdleFindings.check(fleet, now, findings);
    Set<String> oversized = new HashSet<>();
    for (OversizedPods pods : new Rightsizing(fleet, enforcement, smallerGpus).find(now)) {
      findings.add(pods.finding());
      pods.pods().forEach(pod -> oversized.add(pod.key()));
    }
    // A move to a smaller GPU is no risk for a pod that is known to fit it.
    BoundPod.allOf(fleet)
        .filter(bound -> !oversized.contains(bound.pod().key()))
        .forEach(bound -> smallerGpus.check(bound, findings));
    fleet.pods().forEach(tracked -> unsizedModels(tracked, enforcement, findings));
    new StuckPods(fleet, findings).check(settings.routing().schedulerName(), now);
    WrongFlavors.checkWaitingPods(fleet, findings);
    WaitingDemand.findings(
            fleet, () -> new Defragmenter(fleet, resolver, details.get()).plan(fleet.waiting()))
        .forEach(findings::add);
    nodes.forEach(node -> expiredHolds(node, now, findings));
    UnreadImages unread = new UnreadImages(resolver, lookups, findings);
    active(fleet)
        .forEach(
            pod -> {
              annotations(pod, enforcement, findings);
              unread.images(pod);
              unread.registries(pod);
              unread.models(pod);
              develImages(pod, findings);
            });
    return new Checkup(NodeGroup.of(fleet, settings.tolerations()), findings.ranked());
  }

  /**
   * Answers {@code --what-if-driver}. The result has only the effects of the driver change, and the
   * images that could not be read, because the effect on their pods is unknown.
   */
  public Checkup whatIf(Fleet fleet, DriverChange change) {
    FindingCollector findings = new FindingCollector();
    change.check(fleet, new EnforcePreview(resolver, fleet::historyOf), findings);
    active(fleet).forEach(new UnreadImages(resolver, lookups, findings)::images);
    return new Checkup(NodeGroup.of(fleet, settings.tolerations()), findings.ranked());
  }

  /** Returns the GPU pods that have not finished. */
  public static Stream<Pod> active(Fleet fleet) {
    return fleet.pods().stream().map(TrackedPod::pod).filter(pod -> !pod.status().finished());
  }

  List<Toleration> tolerationsUnder(Fleet fleet) {
    RuntimeClass given = fleet.cluster().runtimeClasses().get(settings.runtimeClass());
    return given == null
        ? settings.tolerations()
        : Stream.concat(settings.tolerations().stream(), given.tolerations().stream()).toList();
  }

  /** A crash is a note, so that one team's bug does not fail a check of the whole cluster. */
  private static void crashes(Fleet fleet, Instant now, FindingCollector findings) {
    fleet
        .gpuNodes()
        .flatMap(node -> CrashingPod.on(node, fleet, now))
        .forEach(
            it ->
                findings.add(
                    Code.POD_CRASHING,
                    Severity.NOTE,
                    it.pod(),
                    "a container that %s: %s (cause: %s, blame: %s)"
                        .formatted(it.state(), it.what(), it.cause(), it.blame()),
                    it.fix()));
  }

  private static void expiredHolds(Node node, Instant now, FindingCollector findings) {
    if (node.taints().stream()
        .flatMap(it -> Hold.of(it).stream())
        .anyMatch(it -> it.hasExpired(now))) {
      findings.add(
          Code.DEFRAG_HOLD_LEFT,
          Severity.ERROR,
          node,
          "the taint "
              + Hold.KEY
              + " of a usher defrag --apply that has ended, which keeps new pods off",
          "run usher defrag --release");
    }
  }

  private static void modeLabels(ClusterFacts cluster, FindingCollector findings) {
    for (String namespace : cluster.namespaceLabels().keySet()) {
      cluster
          .modeLabelOf(namespace)
          .mistake()
          .ifPresent(
              mistake ->
                  findings.add(
                      Finding.of(
                          Code.MODE_LABEL_UNREADABLE,
                          Severity.ERROR,
                          "a namespace's label " + mistake,
                          "kubectl label --overwrite namespace NAMESPACE " + Mode.KEY + "=MODE",
                          List.of(namespace))));
    }
  }

  private void runtimeClass(Fleet fleet, FindingCollector findings) {
    String name = settings.runtimeClass();
    boolean onlyClaims =
        fleet.gpuNodes().findAny().isPresent()
            && fleet.gpuNodes().noneMatch(it -> it.node().facts().slices().serveResource());
    if (!name.isEmpty() && !onlyClaims && !fleet.cluster().runtimeClasses().containsKey(name)) {
      findings.add(
          Finding.of(
              Code.RUNTIME_CLASS_MISSING,
              Severity.WARNING,
              "there is no RuntimeClass "
                  + name
                  + ", so pods get the node's default runtime, and may see no GPU",
              "create it, with the handler of NVIDIA's runtime; or set runtimeClass: \"\" where that"
                  + " runtime is the default or CDI is on",
              List.of()));
    }
  }

  private static void annotations(Pod pod, EnforcePreview enforcement, FindingCollector findings) {
    if (!enforcement.optsOut(pod)) {
      for (String error : enforcement.errors(pod)) {
        findings.add(
            Code.ANNOTATION_UNREADABLE,
            Severity.ERROR,
            pod,
            "an annotation for which enforce denies a new pod: " + error,
            "correct it in the pod template");
      }
    }
  }

  /** The webhook may have sized the model from a ConfigMap or a hub that the doctor cannot read. */
  private static void unsizedModels(
      TrackedPod tracked, EnforcePreview enforcement, FindingCollector findings) {
    Pod pod = tracked.pod();
    if (pod.status().finished() || !tracked.needs().of(MinMemory.class).isEmpty()) {
      return;
    }
    for (String why : enforcement.resolve(pod).unknownMemory()) {
      findings.add(
          Code.GPU_MEMORY_UNKNOWN,
          Severity.NOTE,
          pod,
          "a model that cannot be sized, so no GPU is refused as too small; " + why,
          "annotate the pod template with the gpu-usher.io/min-gpu-memory that the model needs");
    }
  }

  private static void develImages(Pod pod, FindingCollector findings) {
    for (ImageRef image : NeedsResolver.imagesOf(pod)) {
      if (DEVEL.matcher(image.tag()).find()) {
        findings.add(
            Code.DEVEL_IMAGE,
            Severity.NOTE,
            pod,
            "the devel image " + image + ", whose compilers and headers make it slow to pull",
            "unless the pods compile code, build on the runtime image");
      }
    }
  }
}
