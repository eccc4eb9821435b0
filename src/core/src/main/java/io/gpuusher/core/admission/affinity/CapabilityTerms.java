package io.gpuusher.core.admission.affinity;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.node.DiscoveryLabels;
import io.gpuusher.core.pod.Requirement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Builds the terms that exclude unfit compute capabilities. GPU Feature Discovery writes the major
 * and the minor version as separate labels, so no single {@code NotIn} can exclude 8.0 and allow
 * 8.6. A major version that is only partly unfit therefore gets a term of its own, which it shares
 * with the majors that have the same unfit minors.
 */
final class CapabilityTerms {
  private final List<Integer> whollyUnfit = new ArrayList<>();
  private final Map<List<Integer>, List<Integer>> majorsByUnfitMinors = new LinkedHashMap<>();

  static AffinityPlan plan(Predicate<Capability> unfit) {
    var terms = new CapabilityTerms(unfit);
    return new AffinityPlan(
        terms.alternatives(), notIn(DiscoveryLabels.CAPABILITY_MAJOR, terms.whollyUnfit.stream()));
  }

  private CapabilityTerms(Predicate<Capability> unfit) {
    IntStream.rangeClosed(1, Capability.MAX_MAJOR)
        .forEach(
            major -> {
              List<Integer> minors =
                  IntStream.rangeClosed(0, Capability.MAX_MINOR)
                      .filter(minor -> unfit.test(new Capability(major, minor)))
                      .boxed()
                      .toList();
              if (minors.size() > Capability.MAX_MINOR) {
                whollyUnfit.add(major);
              } else if (!minors.isEmpty()) {
                majorsByUnfitMinors.computeIfAbsent(minors, key -> new ArrayList<>()).add(major);
              }
            });
  }

  private List<List<Requirement>> alternatives() {
    List<List<Requirement>> alternatives = new ArrayList<>(List.of(allBut(List.of())));
    majorsByUnfitMinors.forEach(
        (minors, majors) ->
            alternatives.add(
                Stream.concat(
                        allBut(majors).stream(),
                        notIn(DiscoveryLabels.CAPABILITY_MINOR, minors.stream()).stream())
                    .toList()));
    return alternatives;
  }

  /** Excludes every major version that has an unfit minor, except the spared ones. */
  private List<Requirement> allBut(List<Integer> spared) {
    Stream<Integer> partly =
        majorsByUnfitMinors.values().stream()
            .flatMap(List::stream)
            .filter(major -> !spared.contains(major));
    return notIn(DiscoveryLabels.CAPABILITY_MAJOR, Stream.concat(whollyUnfit.stream(), partly));
  }

  private static List<Requirement> notIn(String key, Stream<Integer> numbers) {
    List<String> values = numbers.sorted().map(String::valueOf).toList();
    return values.isEmpty() ? List.of() : List.of(Requirement.notIn(key, values));
  }
}
