package io.gpuusher.core.admission.affinity;

import static io.gpuusher.core.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.filter.Rules;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Requirement;
import io.gpuusher.core.pod.SelectorTerm;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A generated test case: random needs, a random affinity of the pod's own, and random labelled
 * nodes to match the patched pod against.
 */
public record AffinityCase(
    Map<String, String> annotations,
    Map<String, String> env,
    int gpus,
    List<SelectorTerm> own,
    List<Node> nodes) {
  private static final String[] CAPABILITIES = {
    "3.7", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.7", "8.9", "9.0", "10.0", "10.3", "12.0",
    "12.1", "13.0"
  };
  private static final String[] DRIVERS = {
    "450.80.02",
    "470.82.01",
    "510.73.08",
    "525.60.13",
    "535.104.05",
    "550.54.15",
    "550.120",
    "565.77",
    "570.26",
    "580.65.06",
    "610.43.02"
  };
  private static final String[] ARCHS = {
    "7.0", "7.5", "8.0", "8.6+PTX", "8.9", "90a", "90", "100f", "103a", "12.0", "Ampere"
  };

  public static AffinityCase of(long seed) {
    Random random = new Random(seed);
    Map<String, String> annotations = new TreeMap<>();
    Map<String, String> env = new TreeMap<>();
    maybe(random, annotations, "features", "fp16", "int8", "bf16", "fp8", "fp4");
    maybe(random, annotations, "min-compute-capability", CAPABILITIES);
    maybe(
        random,
        annotations,
        "cuda-archs",
        pick(random, ARCHS),
        pick(random, ARCHS) + ";" + pick(random, ARCHS) + ";" + pick(random, ARCHS));
    maybe(random, annotations, "min-cuda", "11.4", "11.8", "12.0", "12.2", "12.4", "12.8", "13.0");
    maybe(random, annotations, "min-driver", "470", "535", "550.54.15", "550.90", "570");
    maybe(random, annotations, "min-gpu-memory", "12G", "16Gi", "40G", "80G", "80Gi");
    maybe(random, annotations, "cuda-compatibility", "relaxed");
    maybe(random, env, "TORCH_CUDA_ARCH_LIST", ARCHS);
    maybe(
        random,
        env,
        "NVIDIA_REQUIRE_CUDA",
        "cuda>=12.4 brand=tesla,driver>=470,driver<471",
        "cuda>=9.0");
    return new AffinityCase(
        annotations,
        env,
        1 + random.nextInt(2),
        Stream.generate(() -> term(random)).limit(random.nextInt(4)).toList(),
        IntStream.range(0, 40).mapToObj(at -> labelled(random, at)).toList());
  }

  private static SelectorTerm term(Random random) {
    List<Requirement> choices =
        List.of(
            new Requirement("zone", "In", List.of("a")),
            new Requirement("zone", "NotIn", List.of("b")),
            Requirement.exists("zone"),
            new Requirement(DiscoveryLabels.CAPABILITY_MAJOR, "Gt", List.of("7")),
            new Requirement(DiscoveryLabels.CAPABILITY_MAJOR, "NotIn", List.of("9")),
            new Requirement(DiscoveryLabels.DRIVER_BRANCH, "In", List.of("525", "550", "580")));
    return new SelectorTerm(
        Stream.generate(() -> choices.get(random.nextInt(choices.size())))
            .limit(random.nextInt(3))
            .toList(),
        random.nextInt(5) == 0
            ? List.of(new Requirement("metadata.name", "NotIn", List.of("n0")))
            : List.of());
  }

  private static Node labelled(Random random, int at) {
    NodeBuilder node = node("n" + at).label("zone", pick(random, "a", "b", "c"));
    if (random.nextInt(6) == 0) {
      return node.label(
              "cloud.google.com/gke-accelerator",
              pick(
                  random,
                  "nvidia-tesla-t4",
                  "nvidia-l4",
                  "nvidia-h100-80gb",
                  "nvidia-of-next-year"))
          .build();
    }
    node.capability(pick(random, CAPABILITIES))
        .memory(Long.parseLong(pick(random, "15360", "16106127360", "40537", "81559", "81920")))
        .label("nvidia.com/gpu.sharing-strategy", pick(random, "none", "none", "mps"));
    String driver = pick(random, DRIVERS);
    String[] parts = driver.split("\\.", -1);
    return (random.nextBoolean()
            ? node.driver(driver)
            : node.label(DiscoveryLabels.OLD_DRIVER_BRANCH, parts[0])
                .label("nvidia.com/cuda.driver.minor", parts[1]))
        .build();
  }

  private static void maybe(Random random, Map<String, String> into, String key, String... values) {
    if (random.nextInt(4) == 0) {
      into.put(key, pick(random, values));
    }
  }

  private static String pick(Random random, String... values) {
    return values[random.nextInt(values.length)];
  }

  public Pod pod() {
    Fixtures.PodBuilder pod =
        Fixtures.pod("p").gpus(gpus).constraints(NodeConstraints.NONE.with(own, List.of()));
    annotations.forEach(pod::needs);
    env.forEach(pod::env);
    return pod.build();
  }

  /**
   * Asserts that {@code patched} gains no node, loses none that the rules allow, and is exact for
   * capability and branch.
   */
  public void check(NodeConstraints patched) {
    Pod pod = pod();
    PodRequirements requirements =
        new PodRequirements(NeedsResolver.DEFAULT.resolve(pod, null).needs(), pod.demand(), "");
    for (Node node : nodes) {
      boolean before = pod.spec().constraints().selects(node.name(), node.labels());
      boolean after = patched.selects(node.name(), node.labels());
      if (!before || isUnfitByCapabilityOrBranch(requirements, node)) {
        assertThat(after)
            .as("%s with %s must not match %s", annotations, env, node.labels())
            .isFalse();
      } else if (!Rules.judge(requirements, node.facts()).provenUnfit()) {
        assertThat(after).as("%s with %s must match %s", annotations, env, node.labels()).isTrue();
      }
    }
  }

  private static boolean isUnfitByCapabilityOrBranch(PodRequirements requirements, Node node) {
    GpuFacts facts = node.facts();
    Version branch =
        facts.driver() == null
            ? null
            : Version.driver(String.valueOf(facts.driver().major())).orElseThrow();
    Capability capability = facts.capabilities().stream().findFirst().orElse(null);
    Predicate<GpuFacts> unfit = it -> Rules.judge(requirements, it).provenUnfit();
    // A branch may be excluded only if it would do with no GPU that could join later.
    return unfit.test(GpuFacts.of(new StatedFacts(null, capability, null, null, null)))
        || (branch != null
            && unfit.test(GpuFacts.of(new StatedFacts(null, null, null, branch, null)))
            && Catalogue.BUILT_IN.models().stream()
                .allMatch(it -> unfit.test(GpuFacts.of(it, branch))));
  }
}
