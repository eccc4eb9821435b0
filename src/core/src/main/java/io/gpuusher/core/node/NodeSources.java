package io.gpuusher.core.node;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Merges what different sources say about one node's GPUs, for {@link NodeReader}. Each fact comes
 * from the first source that states it: ResourceSlices, GPU Feature Discovery, the agent, the
 * operator's rules, GKE, HAMi or CoreWeave, and last the catalogue.
 */
final class NodeSources {
  private static final String GKE_SHARING = "cloud.google.com/gke-gpu-sharing-strategy";
  private static final String GKE_CLIENTS = "cloud.google.com/gke-max-shared-clients-per-gpu";

  /**
   * The most replicas that could be meant as users of one card. More replicas than this are units
   * of something else, such as the card's memory.
   */
  private static final int MOST_CLIENTS = 48;

  private static final String GKE_PARTITION = "cloud.google.com/gke-gpu-partition-size";

  /** AWS rounds these memory labels up, so they only serve to choose among a model's variants. */
  private static final List<String> AWS_MEMORY =
      List.of("karpenter.k8s.aws/instance-gpu-memory", "eks.amazonaws.com/instance-gpu-memory");

  private final NodeObject node;
  private final Slices slices;
  private final DiscoveryLabels discovery;
  private final List<StatedFacts> cards;
  private final StatedFacts stated;
  private final ModelMatch model;

  NodeSources(NodeObject node, Slices slices, Catalogue catalogue, List<NodeRule> rules) {
    this.node = node;
    this.discovery = new DiscoveryLabels(node.labels());
    this.slices = slices;
    List<StatedFacts> published =
        slices.devices().stream()
            .filter(it -> !it.isMig() || isAllMig())
            .map(SliceDevice::stated)
            .distinct()
            .toList();
    this.cards =
        published.isEmpty()
            ? node.devices().stream().map(Device::facts).distinct().toList()
            : published;
    StatedFacts direct =
        Stream.concat(
                cards.stream(),
                rules.stream().filter(rule -> rule.matches(node.labels())).map(NodeRule::facts))
            .reduce(
                published.stream().findFirst().orElse(StatedFacts.NONE).or(discovery.facts()),
                StatedFacts::or)
            .or(gke())
            .or(VendorFacts.of(node, catalogue));
    String cloudModel = catalogue.modelOf(node.labels()).orElse(null);
    ModelMatch named = direct.model() == null ? ModelMatch.NONE : catalogue.match(direct.model());
    ModelMatch byCloud =
        cloudModel == null ? ModelMatch.NONE : narrowed(catalogue.match(cloudModel));
    this.model = named.variants().isEmpty() ? byCloud : named;
    this.stated = direct.or(model.facts()).or(new StatedFacts(cloudModel, null, null, null, null));
  }

  private ModelMatch narrowed(ModelMatch match) {
    return AWS_MEMORY.stream()
        .flatMap(key -> MemoryRange.ofLabel(node.labels().getOrDefault(key, "")).stream())
        .findFirst()
        .map(match::ofSize)
        .orElse(match);
  }

  private StatedFacts gke() {
    return new StatedFacts(
        null,
        null,
        MemoryRange.ofMigProfile(node.labels().getOrDefault(GKE_PARTITION, "")).orElse(null),
        DiscoveryLabels.version(
                node.annotations(), NodeObject.GKE_DRIVER_PREFIX, "revision", Version::driver)
            .orElse(null),
        null);
  }

  GpuFacts facts() {
    GpuFacts base = GpuFacts.of(stated);
    List<Capability> capabilities = base.capabilities();
    MemoryRange memory = base.memory();
    if (hasMixedCards()) {
      // GPU Feature Discovery labels just one of the node's models, while the agent sees them all.
      capabilities =
          Stream.concat(
                  capabilities.stream(),
                  cards.stream().flatMap(card -> Stream.ofNullable(card.capability())))
              .distinct()
              .sorted()
              .toList();
      memory =
          Stream.concat(
                  Stream.ofNullable(memory),
                  cards.stream().flatMap(card -> Stream.ofNullable(card.memory())))
              .min(Comparator.comparingLong(MemoryRange::leastMiB))
              .orElse(null);
    }
    // Each DRA device is judged by itself, so the node's model is a list of all their models.
    String models =
        slices.devices().stream()
            .flatMap(it -> Stream.ofNullable(it.stated().model()))
            .distinct()
            .sorted()
            .collect(joining(" + "));
    return new GpuFacts(
        new GpuHardware(
            models.isEmpty() ? stated.model() : models,
            capabilities,
            memory,
            model.agreed(GpuModel::consumer).orElse(null),
            isPartial()),
        base.driver(),
        base.cuda(),
        new GpuUnits(discovery.sliceMemory(), sharing(), sharedCards()),
        new ServiceState(
            node.fault(),
            discovery.upgrade(),
            node.withdrawn() + slices.tainted(),
            node.runtimeHandlers(),
            List.of()),
        Text.plain(node.labels().getOrDefault(Node.ARCHITECTURE_LABEL, ""), 63),
        slices);
  }

  boolean hasMixedCards() {
    return cards.stream().flatMap(card -> Stream.ofNullable(card.model())).distinct().count() > 1;
  }

  private boolean isAllMig() {
    return !slices.isEmpty() && slices.devices().stream().allMatch(SliceDevice::isMig);
  }

  private boolean isPartial() {
    long offered =
        node.allocatable().gpus(GpuResources.WHOLE)
            + node.allocatable().gpus(GpuResources.WHOLE + GpuResources.SHARED_SUFFIX);
    boolean agentSeesAll =
        !cards.isEmpty() && cards.stream().allMatch(card -> card.capability() != null);
    return !agentSeesAll && discovery.describedUnits() > 0 && offered > discovery.describedUnits();
  }

  private Map<String, Sharing> sharing() {
    Map<String, Sharing> sharing = new HashMap<>();
    Set<String> resources = new HashSet<>(node.allocatable().gpus().keySet());
    resources.add(GpuResources.WHOLE);
    for (String resource : resources) {
      // If sharing renames the resource to NAME.shared, the plain name still means whole cards.
      boolean renamed = node.allocatable().gpus(resource + GpuResources.SHARED_SUFFIX) > 0;
      Optional<Sharing> replication = renamed ? Optional.empty() : discovery.replication(resource);
      replication
          .or(() -> resource.equals(GpuResources.WHOLE) ? sharingOfWhole() : Optional.empty())
          .ifPresent(kind -> sharing.put(resource, kind));
    }
    return Map.copyOf(sharing);
  }

  private Optional<Sharing> sharingOfWhole() {
    if (!slices.isEmpty()) {
      return Optional.of(Sharing.MIG).filter(it -> isAllMig());
    }
    String gke = node.labels().getOrDefault(GKE_SHARING, "");
    if (gke.equals("mps") || gke.equals("time-sharing")) {
      return Optional.of(gke.equals("mps") ? Sharing.MPS : Sharing.TIME_SLICING);
    }
    if (discovery.isSliced() || node.labels().containsKey(GKE_PARTITION)) {
      return Optional.of(Sharing.MIG);
    }
    boolean moreUnitsThanCards =
        discovery.describedUnits() == 0
            && !node.devices().isEmpty()
            && node.allocatable().gpus(GpuResources.WHOLE) >= 2L * node.devices().size();
    return moreUnitsThanCards ? Optional.of(Sharing.TIME_SLICING) : Optional.empty();
  }

  /**
   * Counts the physical cards behind the node's shared units. Several units mean a larger share of
   * one card under GKE's MPS on a node with a single card, and where time-slicing is very fine.
   */
  private SharedCards sharedCards() {

    long units = sharedUnits();
    long replicas =
        Math.max(discovery.number("nvidia.com/gpu.replicas"), discovery.number(GKE_CLIENTS));
    long reportedCards = Math.max(node.devices().size(), discovery.number("nvidia.com/gpu.count"));
    long count = replicas > 1 ? units / replicas : reportedCards;
    if (units == 0 || count == 0) {
      return SharedCards.NONE;
    }
    boolean gkeMps = "mps".equals(node.labels().get(GKE_SHARING)) && count == 1;
    boolean fineSlices =
        discovery.replication(GpuResources.WHOLE).equals(Optional.of(Sharing.TIME_SLICING))
            && replicas > MOST_CLIENTS;
    return new SharedCards(count, gkeMps || fineSlices);
  }

  /** Returns the allocatable units that are replicas of a card, under either resource name. */
  private long sharedUnits() {
    long renamed = node.allocatable().gpus(GpuResources.WHOLE + GpuResources.SHARED_SUFFIX);
    if (renamed > 0) {
      return renamed;
    }
    boolean replicated = sharing().getOrDefault(GpuResources.WHOLE, Sharing.NONE).isReplicated();
    return replicated ? node.allocatable().gpus(GpuResources.WHOLE) : 0;
  }

  /**
   * Infers the topology of a node with eight GPUs of a model that only comes on an NVSwitch board.
   */
  Optional<Topology> boardTopology(GpuFacts facts) {
    boolean board =
        model.exact()
            && slices.devices().stream().noneMatch(SliceDevice::isMig)
            && !facts.partial()
            && !hasMixedCards()
            && facts.sharingOf(GpuResources.WHOLE) == Sharing.NONE
            && node.allocatable().gpus(GpuResources.WHOLE) == 8;
    return board
        ? model
            .agreed(GpuModel::boardLinks)
            .filter(links -> links > 0)
            .map(links -> Topology.nvSwitch(8, links))
        : Optional.empty();
  }
}
