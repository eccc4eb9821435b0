package io.gpuusher.cluster.patch;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.filter.LastingVerdicts;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Checks the affinity of generated pods against nodes that join later, and against Karpenter's
 * rule.
 */
class AutoscalerAffinityTest {
  private static final Decoders DECODERS = Decoders.defaults();
  private static final List<String> BRANCHES = List.of("470", "535", "550", "570", "580");
  private static final List<String> PODS =
      List.of(
          "{image: 'vllm/vllm-openai:v0.11.0', args: [--model, meta-llama/Llama-3.1-8B-Instruct]}",
          "{image: 'vllm/vllm-openai:v0.11.0', args: [--model, Qwen/Qwen3-32B, --dtype, bfloat16]}",
          "{image: 'vllm/vllm-openai:v0.11.0', args: [--model, Qwen/Qwen3-32B-FP8]}",
          "{image: 'pytorch/pytorch:2.8.0-cuda12.8-cudnn9-runtime'}",
          "{image: 'nvcr.io/nvidia/pytorch:25.06-py3'}",
          "{image: 'nvidia/cuda:13.0.0-runtime-ubuntu24.04'}",
          "{image: 'example.test/app:1'}");
  private static final List<String> NEEDS =
      List.of(
          "",
          "gpu-usher.io/features: bf16",
          "gpu-usher.io/features: fp8",
          "gpu-usher.io/min-cuda: '13.0'",
          "gpu-usher.io/min-gpu-memory: 40G",
          "gpu-usher.io/interconnect: nvlink");
  private static final String POOL =
      """
      metadata: {name: %s}
      spec: {template: {metadata: {labels: {%s}},
        spec: {requirements: [{key: karpenter.k8s.aws/instance-gpu-count, operator: Exists}]}}}""";

  /**
   * The mutation of each pod in each cluster. Deciding is most of this class's time, and several
   * tests check the same decisions.
   */
  private static final Map<List<Object>, Mutation> MUTATIONS = new ConcurrentHashMap<>();

  private final FleetAssembler cluster = new FleetAssembler(DECODERS, "");
  private final Admission admission =
      new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
  private String platform;

  private static Field yaml(String text) {
    return Documents.parse(text).get(0).root();
  }

  private static Stream<Field> pods() {
    return PODS.stream()
        .flatMap(
            container ->
                NEEDS.stream()
                    .map(
                        need ->
                            yaml(
                                """
                metadata: {name: p, annotations: {%s}}
                spec: {containers: [%s, name: c, resources: {limits: {nvidia.com/gpu: %d}}}]}"""
                                    .formatted(
                                        need,
                                        container.substring(0, container.length() - 1),
                                        need.contains("nvlink") ? 2 : 1))));
  }

  /** A node after feature discovery has labelled it. */
  private static Field booted(
      String name, Map<String, String> early, GpuModel model, String branch) {
    ObjectNode node = Json.object();
    ObjectNode labels = node.putObject("metadata").put("name", name).putObject("labels");
    early.forEach(labels::put);
    labels
        .put("kubernetes.io/hostname", name)
        .put(
            "nvidia.com/gpu.product",
            (model.name() + " " + model.variant()).strip().replace(' ', '-'))
        .put("nvidia.com/gpu.memory", String.valueOf(model.memoryMiB()))
        .put("nvidia.com/gpu.sharing-strategy", "none")
        .put(DiscoveryLabels.CAPABILITY_MAJOR, String.valueOf(model.capability().major()))
        .put(DiscoveryLabels.CAPABILITY_MINOR, String.valueOf(model.capability().minor()))
        .put(DiscoveryLabels.DRIVER_BRANCH, branch);
    node.withObject("/status/allocatable").put("nvidia.com/gpu", 8);
    return Field.root(node);
  }

  private static GpuModel model(String product) {
    return Catalogue.BUILT_IN.match(product).variants().get(0);
  }

  /** Adds a T4 and an A100 with feature discovery, on the named platform. */
  private void populate(String platform) {
    this.platform = platform;
    Map<String, List<String>> types =
        Map.of(
            "eks", List.of(InstanceType.LABEL, "g4dn.xlarge", "p4de.24xlarge"),
            "karpenter", List.of("karpenter.k8s.aws/instance-gpu-name", "t4", "a100"),
            "aks", List.of(InstanceType.LABEL, "Standard_NC4as_T4_v3", "Standard_ND96amsr_A100_v4"),
            "gke",
                List.of("cloud.google.com/gke-accelerator", "nvidia-tesla-t4", "nvidia-a100-80gb"),
            "metal", List.of("rack", "a", "b"));
    List<String> type = requireNonNull(types.get(platform));
    cluster.putNode(
        DECODERS
            .nodes()
            .decode(booted("t4", Map.of(type.get(0), type.get(1)), model("T4"), "550")));
    cluster.putNode(
        DECODERS
            .nodes()
            .decode(
                booted("a100", Map.of(type.get(0), type.get(2)), model("A100 SXM4 80GB"), "570")));
    if (platform.equals("karpenter")) {
      cluster.setNodePool("open", yaml(POOL.formatted("open", "")));
    }
  }

  private Mutation mutationOf(Field pod) {
    Fleet fleet = cluster.snapshot();
    return MUTATIONS.computeIfAbsent(
        List.of(platform, Set.copyOf(fleet.cluster().pools().keySet()), pod.node()),
        key ->
            ((Decision.Admitted) admission.decide(DECODERS.pods().decode(pod), fleet)).mutation());
  }

  private TrackedPod admit(Field pod) {
    return mutationOf(pod).admitted(DECODERS.pods().decode(pod), cluster.snapshot());
  }

  @ParameterizedTest
  @ValueSource(strings = {"metal", "gke", "karpenter"})
  void noNodeThatJoinsLaterIsExcludedUnlessItWouldBeRefused(String platform) {
    populate(platform);
    List<Node> later =
        Catalogue.BUILT_IN.models().stream()
            .flatMap(
                model ->
                    BRANCHES.stream()
                        .map(branch -> DECODERS.node(booted("later", Map.of(), model, branch))))
            .toList();
    Fleet fleet = cluster.snapshot();

    pods()
        .forEach(
            given -> {
              TrackedPod pod = admit(given);
              var verdicts = new LastingVerdicts(pod, fleet, new NodeFilter());
              assertThat(later)
                  .as("%s", given.node())
                  .filteredOn(node -> verdicts.whenEmpty(node).objections().isEmpty())
                  .allMatch(node -> node.admits(pod.pod().spec().constraints()));
            });
  }

  /**
   * Karpenter would replace a node that its labels exclude after the boot, and the next one too.
   */
  @Test
  void everyNodeThatKarpenterMayBuyStillMatchesAfterItsBoot() {
    populate("karpenter");
    cluster.setNodePool(
        "declared", yaml(POOL.formatted("declared", DiscoveryLabels.DRIVER_BRANCH + ": '550'")));
    IdentityHashMap<Node, List<Node>> boots = new IdentityHashMap<>();
    for (NodePool pool : cluster.snapshot().cluster().pools().values()) {
      List<String> branches = pool.declaresDriver() ? List.of("550") : BRANCHES;
      for (Node bought : pool.nodes()) {
        GpuModel model = model(requireNonNull(bought.facts().model()));
        boots.put(
            bought,
            branches.stream()
                .map(it -> DECODERS.node(booted("new", bought.labels(), model, it)))
                .toList());
      }
    }
    assertThat(boots).hasSizeGreaterThan(100);

    pods()
        .forEach(
            given -> {
              NodeConstraints required = admit(given).pod().spec().constraints();
              List<Requirement> preferred =
                  mutationOf(given).scheduling().affinity().preferred().stream()
                      .flatMap(it -> it.expressions().stream())
                      .toList();
              boots.forEach(
                  (bought, nodes) -> {
                    if (bought.admits(required)) {
                      assertThat(nodes)
                          .as("%s on %s", given.node(), bought.labels())
                          .allMatch(node -> node.admits(required));
                      assertThat(nodes)
                          .allMatch(
                              node ->
                                  preferred.stream()
                                      .allMatch(
                                          it ->
                                              it.matches(node.labels())
                                                  == it.matches(bought.labels())));
                    }
                  });
            });
  }

  @ParameterizedTest
  @ValueSource(strings = {"metal", "gke", "eks", "aks", "karpenter"})
  void theAffinityStaysUnder1500Bytes(String platform) {
    populate(platform);
    Map<String, Integer> sizes = new TreeMap<>();

    pods()
        .forEach(
            given ->
                sizes.put(given.node().toString(), affinityOf(given, mutationOf(given)).length()));

    assertThat(sizes.entrySet()).filteredOn(it -> it.getValue() >= 1500).isEmpty();
  }

  /** A pod without the extender keeps every exclusion that could matter for a later node. */
  @ParameterizedTest
  @CsvSource({"true, 1500", "false, 2750"})
  void poolsOfSeveralSortsLeaveTheAffinitySmallAndExact(boolean hasExtender, int limit) {
    var random = new Random(1);
    var routing = hasExtender ? Routing.to("") : new Routing("", false, List.of());
    var settings = new AdmissionSettings("", List.of(), routing, true, false);
    List<Field> pods = pods().toList();
    for (int round = 0; round < 5; round++) {
      Fleet fleet = fleetWithPools(random);
      var deciding = new Admission(settings, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
      // A pod that excludes drivers gets the most terms, so none of those is left to the draw.
      for (Field given : pods) {
        if (hasExtender && given.node().toString().contains("min-cuda")) {
          var admitted = (Decision.Admitted) deciding.decide(DECODERS.pods().decode(given), fleet);
          assertThat(affinityOf(given, admitted.mutation())).hasSizeLessThan(limit);
        }
      }
      for (int draw = 0; draw < 3; draw++) {
        Field given = pods.get(random.nextInt(pods.size()));
        Pod pod = DECODERS.pods().decode(given);
        Mutation mutation = ((Decision.Admitted) deciding.decide(pod, fleet)).mutation();
        TrackedPod admitted = mutation.admitted(pod, fleet);
        var verdicts = new LastingVerdicts(admitted, fleet, new NodeFilter());

        assertThat(affinityOf(given, mutation)).hasSizeLessThan(limit);
        assertThat(fleet.gpuNodes().map(NodeState::node))
            .as("%s", given.node())
            .filteredOn(node -> !hasExtender || verdicts.refusals(node).isEmpty())
            .allMatch(
                node ->
                    node.admits(admitted.pod().spec().constraints())
                        == verdicts.refusals(node).isEmpty());
      }
    }
  }

  /** Returns three or four pools, each of which declares its driver rightly, wrongly or not. */
  private static Fleet fleetWithPools(Random random) {
    var generated = new FleetAssembler(DECODERS, "");
    List<String> names = List.of("gpu-inference", "gpu-training", "gpu-spot", "gpu-batch");
    String driver = DiscoveryLabels.DRIVER_BRANCH;
    List<String> declarations = List.of("", driver + ": '550'", driver + ": '580'");
    for (String name : names.subList(0, 3 + random.nextInt(2))) {
      generated.setNodePool(name, yaml(POOL.formatted(name, declarations.get(random.nextInt(3)))));
      List<Node> offers = requireNonNull(generated.snapshot().cluster().pools().get(name)).nodes();
      for (int left = random.nextInt(3); left > 0; left--) {
        Node offer = offers.get(random.nextInt(offers.size()));
        String branch = random.nextBoolean() ? "550" : "580";
        Map<String, String> labels = new HashMap<>(offer.labels());
        labels.put("karpenter.sh/capacity-type", "on-demand");
        labels.put(DiscoveryLabels.OLD_DRIVER_BRANCH, branch);
        labels.put("nvidia.com/cuda.driver-version.minor", "1");
        GpuModel model = model(requireNonNull(offer.facts().model()));
        generated.putNode(DECODERS.nodes().decode(booted(name + left, labels, model, branch)));
      }
    }
    return generated.snapshot();
  }

  private static String affinityOf(Field pod, Mutation mutation) {
    ObjectNode affinity = Json.object();
    for (JsonNode operation : PodPatch.of(pod.node(), mutation)) {
      if (operation.path("path").asString().startsWith("/spec/affinity")) {
        affinity.withArrayProperty("values").add(operation.get("value"));
      }
    }
    return affinity.toString();
  }
}
