package io.gpuusher.cluster.patch;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.KueueKind;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.ResourceFlavor;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/**
 * Lets a model of Karpenter buy nodes for an admitted pod, and counts them. The model follows
 * Karpenter's scheduler: it takes the pod's terms in order, tries each on the idle nodes and then
 * on the pools, and buys the cheapest instance type. A bought node then boots and gets its late
 * labels.
 */
class RunawayTest {
  private static final Decoders DECODERS = Decoders.defaults();
  private static final int POOL_LIMIT = 5;
  private static final String DRIVER = DiscoveryLabels.DRIVER_BRANCH;
  private static final String DECLARES_580 = DRIVER + ": '580'";
  private static final List<String> CHEAPEST_FIRST =
      List.of("g4dn.xlarge", "g4dn.2xlarge", "g6.xlarge");
  private static final String CUDA_13 = "annotations: {gpu-usher.io/min-cuda: '13.0'}";
  private static final String QUEUED = "labels: {kueue.x-k8s.io/queue-name: q}";

  private final FleetAssembler cluster = new FleetAssembler(DECODERS, "");
  private final Map<String, String> realDrivers = new HashMap<>();
  private int launched;
  private boolean hasExtender = true;

  private static Field yaml(String text) {
    return Documents.parse(text).get(0).root();
  }

  private void setPool(String name, String labels, String realDriver) {
    realDrivers.put(name, realDriver);
    cluster.setNodePool(
        name,
        yaml(
            """
        metadata: {name: %s, annotations: {karpenter.sh/nodepool-hash: '%d'}}
        spec: {template: {metadata: {labels: {%s}},
          spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: %s}]}}}"""
                .formatted(name, labels.hashCode(), labels, CHEAPEST_FIRST)));
  }

  private NodePool pool(String name) {
    return requireNonNull(cluster.snapshot().cluster().pools().get(name));
  }

  private static Stream<Node> offers(NodePool pool) {
    return pool.nodes().stream()
        .sorted(
            Comparator.comparing(
                it -> CHEAPEST_FIRST.indexOf(it.labels().get(InstanceType.LABEL))));
  }

  private Node launch(String pool) {
    return launch(pool(pool), offers(pool(pool)).findFirst().orElseThrow());
  }

  /** Adds a node of the pool to the cluster, with the labels of feature discovery. */
  private Node launch(NodePool pool, Node offer) {
    boolean isT4 = offer.labels().getOrDefault(InstanceType.LABEL, "").startsWith("g4dn");
    ObjectNode node = Json.object();
    ObjectNode metadata = node.putObject("metadata").put("name", "node-" + ++launched);
    metadata.put("creationTimestamp", Instant.ofEpochSecond(launched).toString());
    metadata.putObject("annotations").put(NodeObject.POOL_HASH_ANNOTATION, pool.hash());
    ObjectNode labels = metadata.putObject("labels");
    offer.labels().forEach(labels::put);
    labels
        .put("karpenter.sh/capacity-type", "on-demand")
        .put(DiscoveryLabels.PRODUCT, isT4 ? "Tesla-T4" : "NVIDIA-L4")
        .put("nvidia.com/gpu.memory", isT4 ? "15360" : "23034")
        .put(DiscoveryLabels.CAPABILITY_MAJOR, isT4 ? "7" : "8")
        .put(DiscoveryLabels.CAPABILITY_MINOR, isT4 ? "5" : "9")
        .put(DRIVER, realDrivers.get(pool.name()))
        .put("nvidia.com/cuda.driver-version.minor", "1");
    node.withObject("/status/allocatable").put("nvidia.com/gpu", 1);
    return cluster.putNode(DECODERS.nodes().decode(Field.root(node))).after();
  }

  private void addFlavors(String... labels) {
    List<String> quotas = new ArrayList<>();
    for (int at = 0; at < labels.length; at++) {
      cluster.setKueueObject(
          KueueKind.RESOURCE_FLAVOR,
          "f" + at,
          yaml("{metadata: {name: f%d}, spec: {nodeLabels: {%s}}}".formatted(at, labels[at])));
      quotas.add("{name: f%d, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}".formatted(at));
    }
    cluster.setKueueObject(
        KueueKind.CLUSTER_QUEUE,
        "q",
        yaml("{metadata: {name: q}, spec: {resourceGroups: [{flavors: %s}]}}".formatted(quotas)));
    cluster.setKueueObject(
        KueueKind.LOCAL_QUEUE,
        "ml/q",
        yaml("{metadata: {name: q, namespace: ml}, spec: {clusterQueue: q}}"));
  }

  private List<String> flavorsOpenTo(NodeConstraints pod) {
    return cluster.snapshot().cluster().queues().allFlavors().stream()
        .filter(it -> it.accepts(pod))
        .map(ResourceFlavor::name)
        .toList();
  }

  /** Returns a pod that is highly doubted on a T4. */
  private static Pod pod(String metadata) {
    return DECODERS
        .pods()
        .decode(
            yaml(
                """
        metadata: {name: p, namespace: ml, %s}
        spec: {containers: [{name: c, image: 'vllm/vllm-openai:v0.8.5', resources: {limits: {nvidia.com/gpu: 1}},
          args: [--model, /models/llama-8b, --max-model-len, '4096']}]}"""
                    .formatted(metadata)));
  }

  private Decision.Admitted decide(String metadata) {
    var routing = hasExtender ? Routing.to("") : new Routing("", false, List.of());
    var admission =
        new Admission(
            new AdmissionSettings("", List.of(), routing, true, false),
            NeedsResolver.DEFAULT,
            Catalogue.BUILT_IN);
    return (Decision.Admitted) admission.decide(pod(metadata), cluster.snapshot());
  }

  private NodeConstraints admit(String metadata) {
    return decide(metadata)
        .mutation()
        .applyTo(pod(metadata), ClusterFacts.NONE)
        .spec()
        .constraints();
  }

  /** Returns the nodes that Karpenter buys for the pod, while all older nodes are full. */
  private List<Node> bought(NodeConstraints pod) {
    assertThat(pod.terms().get(0).expressions())
        .as("Karpenter ignores a pod whose first term avoids all of its nodes")
        .noneMatch(it -> it.key().equals(NodePool.LABEL) && it.operator().equals("DoesNotExist"));
    List<Node> idle = new ArrayList<>();
    for (int round = 0; round < POOL_LIMIT; round++) {
      buy(pod, idle).ifPresent(idle::add);
    }
    return idle;
  }

  private Optional<Node> buy(NodeConstraints pod, List<Node> idle) {
    for (SelectorTerm term : pod.terms()) {
      NodeConstraints attempt = pod.with(List.of(term), List.of());
      if (idle.stream().anyMatch(node -> node.admits(attempt))) {
        return Optional.empty();
      }
      for (NodePool pool : new TreeMap<>(cluster.snapshot().cluster().pools()).values()) {
        Optional<Node> offer = offers(pool).filter(it -> pool.canLabel(it, attempt)).findFirst();
        if (offer.isPresent()) {
          return Optional.of(launch(pool, offer.get()));
        }
      }
    }
    return Optional.empty();
  }

  private static String poolOf(Node node) {
    return node.labels().getOrDefault(NodePool.LABEL, "");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aWronglyDeclaredDriverCostsAtMostOneNodeForEachPod(boolean extender) {
    hasExtender = extender;
    setPool("wrong", DECLARES_580, "550");

    assertThat(bought(admit(CUDA_13))).hasSize(1);
    assertThat(bought(admit(CUDA_13))).hasSize(extender ? 1 : 0);

    setPool("zright", DECLARES_580, "580");
    assertThat(bought(admit(CUDA_13))).map(RunawayTest::poolOf).containsExactly("zright");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPoolThatIsBeingUpgradedStillGrows(boolean extender) {
    hasExtender = extender;
    setPool("gpu", DRIVER + ": '550'", "550");
    Node old = launch("gpu");
    assertThat(bought(admit(CUDA_13))).isEmpty();

    setPool("gpu", DECLARES_580, "580");
    NodeConstraints first = admit(CUDA_13);
    assertThat(bought(first)).hasSize(1);
    assertThat(old.admits(first))
        .as("only the extender may be left to refuse it")
        .isEqualTo(extender);
    assertThat(old.admits(admit(CUDA_13))).as("once a new node has shown its driver").isFalse();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPoolThatIsCreatedWhileThePodWaitsCostsAtMostOneNode(boolean extender) {
    hasExtender = extender;
    setPool("old", DRIVER + ": '550'", "550");
    NodeConstraints pod = admit(CUDA_13);

    setPool("later", "", "550");
    assertThat(bought(pod)).hasSize(extender ? 1 : 0);

    setPool("later", "", "580");
    assertThat(bought(pod)).hasSize(extender ? 1 : 0);
    assertThat(launch("later").admits(pod)).as("a node that turns out to fit").isTrue();

    setPool("zright", DECLARES_580, "580");
    assertThat(bought(pod)).map(RunawayTest::poolOf).containsExactly("zright");
  }

  @ParameterizedTest
  @CsvSource({"550, false", "580, true"})
  void aNodeOutsideKarpenterKeepsTheWholePlan(String driver, boolean open) {
    setPool("gpu", "", "550");
    Field json =
        yaml(
            """
        metadata: {name: own, labels: {nvidia.com/gpu.product: NVIDIA-L4, %s: '%s'}}
        status: {allocatable: {nvidia.com/gpu: 1}}"""
                .formatted(DRIVER, driver));
    Node own = cluster.putNode(DECODERS.nodes().decode(json)).after();

    assertThat(own.admits(admit(CUDA_13))).isEqualTo(open);
  }

  @Test
  void aPodWithoutTheExtenderWaitsForAnUnfitPoolToBeMended() {
    hasExtender = false;
    setPool("gpu", "", "550");
    Node unfit = launch("gpu");
    NodeConstraints pod = admit(CUDA_13);

    assertThat(unfit.admits(pod)).isFalse();
    assertThat(offers(pool("gpu"))).as("nodes without labels yet").noneMatch(it -> it.admits(pod));
    assertThat(bought(pod)).isEmpty();

    setPool("gpu", "", "580");
    assertThat(launch("gpu").admits(pod)).as("a mended node").isTrue();
    setPool("gpu", DECLARES_580, "580");
    assertThat(bought(pod)).singleElement().matches(node -> node.admits(pod));
  }

  @Test
  void aMendedNodeOfAWronglyDeclaredPoolOpensToAPodWithoutTheExtender() {
    hasExtender = false;
    setPool("gpu", DECLARES_580, "550");
    Node unfit = launch("gpu");
    NodeConstraints pod = admit(CUDA_13);
    setPool("gpu", DECLARES_580, "580");

    assertThat(unfit.admits(pod)).isFalse();
    assertThat(launch("gpu").admits(pod)).isTrue();
  }

  @Test
  void aFitNodeWithOnlyTheFormerDriverLabelStaysOpenBesideAnUnfitOne() {
    hasExtender = false;
    setPool("gpu", "", "580");
    Field json =
        yaml(
            """
        metadata: {name: fit, labels: {karpenter.sh/nodepool: gpu, nvidia.com/gpu.product: NVIDIA-L4,
          nvidia.com/cuda.driver.major: '580', nvidia.com/cuda.driver.minor: '1'}}
        status: {allocatable: {nvidia.com/gpu: 1}}""");
    Node fit = cluster.putNode(DECODERS.nodes().decode(json)).after();
    setPool("gpu", "", "550");
    Node unfit = launch("gpu");
    NodeConstraints pod = admit(CUDA_13);

    assertThat(fit.admits(pod)).isTrue();
    assertThat(unfit.admits(pod)).isFalse();
    assertThat(bought(pod)).isEmpty();
  }

  @Test
  void aPodThatNothingKeepsFromAnUnlabelledNodeIsWarned() {
    String warning = "before that node's driver is known";
    setPool("gpu", "", "580");
    assertThat(decide(CUDA_13).warnings().toString()).doesNotContain(warning);

    hasExtender = false;
    assertThat(decide(CUDA_13).warnings().toString()).contains(warning);
    launch("gpu");
    assertThat(decide(CUDA_13).warnings().toString()).doesNotContain(warning);
  }

  @ParameterizedTest
  @CsvSource({
    "nvidia.com/gpu.product: Tesla-T4,                    f1",
    "'nvidia.com/gpu.memory: \"15360\", size: small',     f1",
    "'nvidia.com/gpu.memory: \"15360\"',                  f0 f1"
  })
  void aDoubtedFlavorIsExcludedOnlyInWaysThatKarpenterForesees(String t4Labels, String open) {
    setPool("gpu", "", "580");
    setPool("small", "size: small", "580");
    launch("small");
    cluster.setNodePool("small", null);
    addFlavors(t4Labels, "karpenter.sh/nodepool: gpu");

    for (String metadata : List.of(QUEUED, QUEUED + ", " + CUDA_13)) {
      NodeConstraints pod = admit(metadata);
      assertThat(String.join(" ", flavorsOpenTo(pod))).isEqualTo(open);
      assertThat(bought(pod)).hasSize(1);
    }
  }

  @Test
  void flavorsThatAllGoByOneLateLabelStayExcludedInEveryTerm() {
    setPool("t4", "nvidia.com/gpu.memory: '15360'", "580");
    launch("t4");
    setPool("l4", "nvidia.com/gpu.memory: '23034'", "580");
    launch(pool("l4"), offers(pool("l4")).toList().get(2));
    cluster.setNodePool("t4", null);
    setPool("other", "", "580");
    addFlavors("nvidia.com/gpu.memory: '15360'", "nvidia.com/gpu.memory: '23034'");

    assertThat(flavorsOpenTo(admit(QUEUED + ", " + CUDA_13))).containsExactly("f1");
  }

  @Test
  void whateverThePoolsAndFlavorsNoPodCostsASecondNode() {
    var random = new Random(1);
    List<String> declarations = List.of("", DECLARES_580, DRIVER + ": '550'");
    List<String> t4Flavors =
        List.of(
            "nvidia.com/gpu.product: Tesla-T4",
            "nvidia.com/gpu.memory: '15360'",
            "nvidia.com/gpu.compute.major: '7'");
    int purchases = 0;
    for (int round = 0; round < 15; round++) {
      cluster.snapshot().nodes().forEach(node -> cluster.removeNode(node.name()));
      hasExtender = random.nextBoolean();
      for (String name : List.of("a", "b")) {
        setPool(name, declarations.get(random.nextInt(3)), random.nextBoolean() ? "550" : "580");
        if (random.nextBoolean()) {
          launch(name);
        }
      }
      addFlavors(t4Flavors.get(random.nextInt(3)), "karpenter.sh/nodepool: b");

      for (int pod = 0; pod < 2; pod++) {
        NodeConstraints waiting = admit(random.nextBoolean() ? CUDA_13 : QUEUED + ", " + CUDA_13);
        List<Node> nodes = bought(waiting);
        assertThat(nodes).as("round " + round).hasSizeLessThan(2);
        purchases += nodes.size();

        setPool("0-later", "", "550");
        List<Node> later = bought(waiting);
        assertThat(later).as("a later pool in round " + round).hasSizeLessThan(2);
        later.forEach(node -> cluster.removeNode(node.name()));
        cluster.setNodePool("0-later", null);
      }
    }
    assertThat(purchases).isGreaterThan(15);
  }
}
