package io.gpuusher.insight.doctor;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Feature;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.inference.ImageRule;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * An entry of {@code images.rules} that the doctor suggests when enforce mode would refuse running
 * pods. The rule declares needs that the pods' current nodes meet, and so overrides the needs that
 * were inferred from the image.
 */
record KeepRule(String image, Map<String, String> needs) {
  private static final Version LAST_CUDA_BEFORE_TURING = Version.of(12, 9);
  private static final Capability TURING = new Capability(7, 5);

  /**
   * Returns a rule under which enforce mode accepts every one of the pods on its current node, or
   * empty if no such rule is found. The search starts with all candidate needs, and drops each need
   * that the rule works without.
   */
  static Optional<KeepRule> find(String image, List<BoundPod> pods, EnforcePreview enforcement) {
    List<GpuFacts> nodes = pods.stream().map(it -> it.node().facts()).distinct().toList();
    Map<String, String> needs = candidates(pods, nodes, enforcement);
    Predicate<Map<String, String>> keepsAll =
        tried -> {
          Declaration declaration = Declaration.ofRule(image, tried);
          EnforcePreview changed = enforcement.with(new ImageRule(new Glob(image), declaration));
          return declaration.errors().isEmpty()
              && pods.stream()
                  .allMatch(it -> changed.refusals(it.tracked(), it.node().facts()).isEmpty());
        };
    if (!keepsAll.test(needs)) {
      return Optional.empty();
    }
    for (String key : List.copyOf(needs.keySet())) {
      Map<String, String> fewer = new LinkedHashMap<>(needs);
      fewer.remove(key);
      if (keepsAll.test(fewer)) {
        needs = fewer;
      }
    }
    return Optional.of(new KeepRule(image, needs));
  }

  /**
   * Returns the needs that all the nodes meet, in the order in which {@link #find} tries to drop
   * them.
   *
   * <p>A declared need refuses a node for which the fact is unknown, so a fact that is unknown on
   * any node gives no candidate. GPU memory is never a candidate: it depends on the model that each
   * pod loads, and a rule would turn off the memory check for every user of the image.
   */
  private static Map<String, String> candidates(
      List<BoundPod> pods, List<GpuFacts> nodes, EnforcePreview enforcement) {
    Map<String, String> needs = new LinkedHashMap<>();
    least(nodes, it -> Optional.ofNullable(it.driver()), Version::compareTo)
        .ifPresent(driver -> needs.put("min-driver", String.valueOf(driver.major())));
    Optional<Capability> oldest =
        least(nodes, it -> it.capabilities().stream().findFirst(), Capability::compareTo);
    oldest.ifPresent(
        capability -> {
          needs.put("min-compute-capability", capability.toString());
          Arrays.stream(Feature.values())
              .filter(feature -> capability.atLeast(feature.leastCapability()))
              .max(Comparator.comparing(Feature::leastCapability))
              .ifPresent(feature -> needs.put("features", Words.of(feature)));
          needs.put("cuda-archs", archs(pods, nodes, enforcement));
        });
    boolean beforeTuring = oldest.filter(it -> !it.atLeast(TURING)).isPresent();
    least(nodes, it -> Optional.ofNullable(it.cuda()), Version::compareTo)
        .map(cuda -> beforeTuring && cuda.major() >= 13 ? LAST_CUDA_BEFORE_TURING : cuda)
        .ifPresent(cuda -> needs.put("min-cuda", cuda.toString()));
    needs.put("cuda-compatibility", "relaxed");
    return needs;
  }

  /**
   * Returns the value for {@code cuda-archs}: the nodes' compute capabilities, plus the
   * architectures that the image is already known to have kernels for.
   */
  private static String archs(
      List<BoundPod> pods, List<GpuFacts> nodes, EnforcePreview enforcement) {
    return Stream.concat(
            nodes.stream()
                .flatMap(it -> it.capabilities().stream())
                .sorted()
                .map(Capability::toString),
            pods.stream()
                .flatMap(it -> enforcement.needs(it.tracked()).of(Kernels.class).stream())
                .flatMap(kernels -> Arrays.stream(kernels.value().split(";", -1))))
        .distinct()
        .collect(joining(";"));
  }

  private static <T> Optional<T> least(
      List<GpuFacts> nodes, Function<GpuFacts, Optional<T>> fact, Comparator<T> order) {
    List<T> known = new ArrayList<>();
    for (GpuFacts node : nodes) {
      Optional<T> value = fact.apply(node);
      if (value.isEmpty() || node.partial()) {
        return Optional.empty();
      }
      known.add(value.get());
    }
    return known.stream().min(order);
  }

  /**
   * Returns the rule as one line of YAML. Values are quoted as JSON strings, so that no image name
   * can be read as YAML syntax.
   */
  String yaml() {
    return needs.entrySet().stream()
        .map(need -> need.getKey() + ": " + quote(need.getValue()))
        .collect(joining(", ", "{match: " + quote(image) + ", needs: {", "}}"));
  }

  private static String quote(String text) {
    return Json.MAPPER.writeValueAsString(text);
  }
}
