package io.gpuusher.core.filter;

import io.gpuusher.core.fleet.ClusterQueue;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.Queues;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.QueueRequest;
import io.gpuusher.core.text.Text;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The ResourceFlavors among which Kueue will choose for one pod, each judged by its nodes.
 * Admission excludes the unwanted ones, and explain and doctor name them. If the pod's queue is not
 * known, every flavor counts. An instance belongs to one thread.
 */
public final class FlavorOptions {
  private final TrackedPod tracked;
  private final QueueRequest request;
  private final Fleet fleet;
  private final NodeFilter filter = new NodeFilter();
  private final @Nullable ClusterQueue queue;
  private final List<ResourceFlavor> listed;
  private final List<FlavorVerdict> options;
  private final boolean hasSuitedFlavor;

  private FlavorOptions(TrackedPod tracked, QueueRequest request, Fleet fleet) {
    this.tracked = tracked;
    this.request = request;
    this.fleet = fleet;
    Queues queues = fleet.cluster().queues();
    queue = queues.clusterQueueOf(tracked.pod().namespace(), request.localQueue()).orElse(null);
    listed = queue == null ? queues.allFlavors() : queues.flavorsOf(queue);
    options =
        listed.stream()
            .filter(this::servesGpus)
            .map(flavor -> FlavorVerdict.of(flavor, tracked, fleet))
            .toList();
    hasSuitedFlavor = open().anyMatch(this::canRunAllPods);
  }

  /** Returns the options, or empty for a pod whose flavor Kueue is not about to choose. */
  public static Optional<FlavorOptions> of(TrackedPod pod, Fleet fleet) {
    return fleet.cluster().queues().flavors().isEmpty()
        ? Optional.empty()
        : QueueRequest.of(pod.pod()).map(request -> new FlavorOptions(pod, request, fleet));
  }

  /** Returns all flavors of the queue, including those for other resources than GPUs. */
  public List<ResourceFlavor> listed() {
    return listed;
  }

  /** Returns the flavors that could give the pod its GPUs, whatever its affinity says. */
  public List<FlavorVerdict> all() {
    return options;
  }

  /** Returns the flavors that the pod's selector, affinity and tolerations leave to Kueue. */
  public Stream<FlavorVerdict> open() {
    return options.stream().filter(it -> it.flavor().accepts(tracked.pod().spec().constraints()));
  }

  /**
   * Whether the queue has a flavor with the quota and the undoubted nodes to run all the pods at
   * once. Only then may a doubt, or a fault that can be mended, keep the pods from other nodes.
   */
  public boolean hasSuitedFlavor() {
    return hasSuitedFlavor;
  }

  /** Whether the pod should be kept from this flavor. */
  public boolean isUnwanted(FlavorVerdict option) {
    return option.suitability() == Suitability.UNFIT
        || (option.suitability() == Suitability.HIGHLY_DOUBTED && hasSuitedFlavor);
  }

  /** Whether Kueue may choose some flavor that is not known to be unfit. */
  public boolean hasPossibleFlavor() {
    // Without the queue, a flavor that has no GPU node may well be one for CPUs.
    return open()
        .anyMatch(
            it ->
                it.suitability() != Suitability.UNFIT && (queue != null || !it.nodes().isEmpty()));
  }

  /** Returns the queue's name for a message, or empty if the queue is unknown or has no GPUs. */
  public Optional<String> queueName() {
    return Optional.ofNullable(queue)
        .filter(it -> !options.isEmpty())
        .map(it -> "the ClusterQueue " + Text.plain(it.name(), 63));
  }

  private boolean servesGpus(ResourceFlavor flavor) {
    if (queue == null) {
      return true;
    }
    // In a queue with only topology-aware flavors, Kueue treats every pod as asking for them.
    boolean wantsTopology =
        request.topologyAware() || listed.stream().allMatch(ResourceFlavor::topologyAware);
    return flavor.topologyAware() == wantsTopology
        && queue.quotasOf(flavor.name()).containsKey(tracked.pod().demand().mainResource());
  }

  private boolean canRunAllPods(FlavorVerdict option) {
    if (queue == null || option.suitability() != Suitability.SUITED) {
      return false;
    }
    ResourceFlavor flavor = option.flavor();
    PodInfo pod = PodInfo.of(fleet, admittedTo(flavor));
    return fleet.cluster().queues().hasQuota(queue, flavor.name(), pod.amounts(), request.pods())
        && (hasRoomToday(pod, option) || (!flavor.topologyAware() && hasPool(pod, option)));
  }

  /** The nodes count as empty. If the pods require one topology domain, that must hold them all. */
  private boolean hasRoomToday(PodInfo pod, FlavorVerdict option) {
    Map<String, List<NodeState>> domains =
        option.nodes(Suitability.SUITED).stream()
            .filter(node -> fleet.node(node.name()).isPresent())
            .map(NodeState::empty)
            .filter(node -> filter.fitsWhenEmpty(pod, node, fleet))
            .collect(Collectors.groupingBy(node -> domainOf(node.node())));
    return domains.values().stream()
        .anyMatch(nodes -> Replicas.on(nodes.stream(), pod, request.pods(), filter).allFit());
  }

  private String domainOf(Node node) {
    return node.labels().getOrDefault(request.requiredTopology(), "");
  }

  private boolean hasPool(PodInfo pod, FlavorVerdict option) {
    return !filter.poolsFor(pod, fleet).isEmpty()
        && option.nodes(Suitability.SUITED).stream()
            .anyMatch(
                node ->
                    fleet.node(node.name()).isEmpty() && node.allocatable().holds(pod.amounts()));
  }

  /** Returns the pod with the selector and the tolerations that Kueue would add for the flavor. */
  private TrackedPod admittedTo(ResourceFlavor flavor) {
    Pod pod = tracked.pod();
    NodeConstraints own = flavor.withTolerations(pod.spec().constraints());
    Map<String, String> selector = new HashMap<>(own.selector());
    selector.putAll(flavor.nodeLabels());
    var constraints = new NodeConstraints(selector, own.terms(), own.tolerations(), false, false);
    return new TrackedPod(
        pod.withSpec(pod.spec().withScheduling(pod.spec().runtimeClassName(), constraints)),
        tracked.needs(),
        true);
  }
}
