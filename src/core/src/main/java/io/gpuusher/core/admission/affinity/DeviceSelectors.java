package io.gpuusher.core.admission.affinity;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.filter.AppliedLessons;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.filter.Rules;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeProfile;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.DriverBranches;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.node.SliceDevice;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.verdict.Effect;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.core.verdict.Verdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The CEL selectors that keep a DRA claim from the GPUs that its pod cannot use. Like the node
 * affinity, they are derived by asking the rules about one attribute at a time, so they also hold
 * for nodes that join later.
 *
 * @param required the selector that a GPU must match; empty if any GPU will do
 * @param preferred a selector that also skips the doubted GPUs of nodes that have better ones;
 *     empty if there are none
 */
public record DeviceSelectors(String required, String preferred) {
  private static final long MOST_MIB = 1L << 30;

  /**
   * The most kinds of device that a selector names, because the API server limits an expression to
   * 10 KiB.
   */
  private static final int MAX_NAMED = 24;

  private static final String VERSION = "a.?%s.orValue(semver('0.0.0'))";
  private static final String CAPABILITY = VERSION.formatted("cudaComputeCapability");
  private static final String DRIVER = VERSION.formatted("driverVersion");

  /** Derives the selectors for a pod. Both are empty unless the pod is in {@code enforce}. */
  public static DeviceSelectors of(TrackedPod pod, Fleet fleet) {
    // A claim's selector can never be changed, so a lesson in the required selector would still
    // apply after the lesson has ended. Lessons therefore count only as doubts here.
    AppliedLessons lessons = PodRequirements.of(pod, fleet.cluster()).lessons().asDoubts();
    PodRequirements requirements =
        new PodRequirements(pod.needs(), pod.pod().demand(), "", lessons);
    if (!requirements.needs().enforced()) {
      return new DeviceSelectors("", "");
    }
    Map<SliceDevice, Verdict> seen = new HashMap<>();
    List<SliceDevice> doubted = new ArrayList<>();
    for (NodeProfile profile : fleet.profiles()) {
      GpuFacts node = profile.facts().inService();
      List<SliceDevice> devices = node.slices().acceptedBy(requirements.demand());
      devices.forEach(
          it ->
              seen.computeIfAbsent(it, device -> Rules.judge(requirements, node.ofDevice(device))));
      for (Effect level : List.of(Effect.MEDIUM_DOUBT, Effect.HIGH_DOUBT)) {
        Predicate<SliceDevice> milder = it -> requireNonNull(seen.get(it)).isMilderThan(level);
        if (devices.stream().anyMatch(milder)) {
          devices.stream()
              .filter(milder.negate())
              .filter(it -> requireNonNull(seen.get(it)).fitsNow())
              .forEach(doubted::add);
        }
      }
    }
    return new DeviceSelectors(
        expression(required(requirements, seen, fleet.catalogue())),
        expression(named(doubted.stream()).toList()));
  }

  private static List<String> required(
      PodRequirements requirements, Map<SliceDevice, Verdict> seen, Catalogue catalogue) {
    Map<Boolean, List<SliceDevice>> byFit =
        seen.keySet().stream()
            .collect(Collectors.partitioningBy(it -> requireNonNull(seen.get(it)).fitsNow()));
    List<SliceDevice> fit = byFit.getOrDefault(true, List.of());
    Bounds bounds = Bounds.of(requirements, fit, catalogue);
    // A refusal that depends on several attributes together, or on a missing one, cannot be written
    // as a bound. The selector excludes today's such devices by name.
    Set<String> spared = fit.stream().map(DeviceSelectors::excluding).collect(Collectors.toSet());
    Stream<SliceDevice> others =
        byFit.getOrDefault(false, List.of()).stream()
            .filter(it -> bounds.pass(it) && !spared.contains(excluding(it)));
    return Stream.concat(bounds.clauses().stream(), named(others)).toList();
  }

  /** The values that the rules refuse on the strength of a single attribute. */
  private record Bounds(
      Predicate<Capability> badCapability,
      List<Integer> badBranches,
      long leastMiB,
      boolean badMig) {
    static Bounds of(PodRequirements requirements, List<SliceDevice> fit, Catalogue catalogue) {
      Predicate<GpuFacts> unfit = facts -> Rules.judge(requirements, facts).provenUnfit();
      // The rules accept a device on which the pod's workload has run well before, even if its
      // attributes look too low. No bound may exclude such a device.
      Set<Capability> fitCapabilities =
          fit.stream()
              .flatMap(it -> Stream.ofNullable(it.stated().capability()))
              .collect(Collectors.toSet());
      long smallestFitMiB =
          fit.stream()
              .flatMap(it -> Stream.ofNullable(it.stated().memory()))
              .mapToLong(MemoryRange::mostMiB)
              .min()
              .orElse(MOST_MIB);
      return new Bounds(
          it ->
              !fitCapabilities.contains(it)
                  && unfit.test(GpuFacts.of(new StatedFacts(null, it, null, null, null))),
          DriverBranches.known().stream()
              .filter(
                  branch ->
                      fit.stream().noneMatch(it -> branchOf(it) == branch)
                          && refusesEveryCard(requirements, branch, catalogue))
              .toList(),
          leastEnough(
              mib ->
                  mib < smallestFitMiB
                      && unfit.test(
                          GpuFacts.ofUnit(
                              GpuResources.WHOLE, MemoryRange.exactly(mib), Sharing.NONE))),
          unfit.test(GpuFacts.ofUnit(GpuResources.WHOLE, null, Sharing.MIG)));
    }

    /**
     * Returns one CEL clause for each bounded attribute. A device that lacks an attribute satisfies
     * its clause, so no clause can fail to evaluate.
     */
    List<String> clauses() {
      List<String> clauses = new ArrayList<>();
      outside(
              "%1$s.major() * 10 + %1$s.minor()".formatted(CAPABILITY),
              IntStream.rangeClosed(10, 10 * Capability.MAX_MAJOR + Capability.MAX_MINOR)
                  .boxed()
                  .toList(),
              it -> badCapability.test(new Capability(it / 10, it % 10)))
          .ifPresent(clauses::add);
      outside(DRIVER + ".major()", List.copyOf(DriverBranches.known()), badBranches::contains)
          .ifPresent(clauses::add);
      if (leastMiB > 0) {
        // A GPU that shares the host's memory, such as the GB10, reports a capacity of zero.
        clauses.add(
            "cel.bind(m, device.capacity[device.driver].?memory.orValue(quantity('0')), m.compareTo(quantity('0')) == 0 || m.compareTo(quantity('%dMi')) >= 0)"
                .formatted(leastMiB));
      }
      if (badMig) {
        clauses.add("a.?type.orValue('') != 'mig'");
      }
      return clauses;
    }

    boolean pass(SliceDevice device) {
      return !badBranches.contains(branchOf(device))
          && !(badMig && device.isMig())
          && (!device.complete()
              || (!badCapability.test(requireNonNull(device.stated().capability()))
                  && requireNonNull(device.stated().memory()).mostMiB() >= leastMiB));
    }
  }

  /**
   * Returns whether a driver branch is too old on every known card. CUDA's forward compatibility
   * lets data-center cards use older drivers, so the answer can differ between cards.
   */
  private static boolean refusesEveryCard(
      PodRequirements requirements, int branch, Catalogue catalogue) {
    GpuFacts node =
        GpuFacts.UNKNOWN.withDriver(Version.driver(String.valueOf(branch)).orElseThrow());
    return catalogue.models().stream()
        .map(
            it ->
                new SliceDevice(
                    "",
                    new StatedFacts(null, it.capability(), null, null, null),
                    false,
                    it.consumer(),
                    "",
                    ""))
        .distinct()
        .allMatch(
            card ->
                Rules.judge(requirements, node.ofDevice(card)).objections().stream()
                    .anyMatch(it -> it.code().equals(ReasonCode.DRIVER_TOO_OLD)));
  }

  /**
   * Finds the least memory, in MiB, that is enough, by binary search. Returns zero if any amount
   * will do.
   */
  private static long leastEnough(LongPredicate tooLittle) {
    long least = 0;
    for (long step = MOST_MIB; step > 0; step /= 2) {
      least += tooLittle.test(least + step) ? step : 0;
    }
    return least == 0 ? 0 : least + 1;
  }

  /**
   * Returns a CEL clause that holds when the number lies outside every run of refused values, or
   * nothing if no value is refused.
   */
  private static Optional<String> outside(
      String number, List<Integer> values, Predicate<Integer> refused) {
    List<String> runs = new ArrayList<>();
    for (int at = 0; at < values.size(); at++) {
      int first = at;
      while (at < values.size() && refused.test(values.get(at))) {
        at++;
      }
      if (at > first) {
        runs.add("(n < %d || n > %d)".formatted(values.get(first), values.get(at - 1)));
      }
    }
    return runs.isEmpty()
        ? Optional.empty()
        : Optional.of("cel.bind(n, %s, %s)".formatted(number, String.join(" && ", runs)));
  }

  private static Stream<String> named(Stream<SliceDevice> devices) {
    return devices.map(DeviceSelectors::excluding).distinct().sorted().limit(MAX_NAMED);
  }

  private static String excluding(SliceDevice device) {
    return "!(a.?productName.orValue('') == %s && a.?profile.orValue('') == %s && %s.compareTo(semver('%s', true)) == 0)"
        .formatted(
            literal(requireNonNullElse(device.stated().model(), "")),
            literal(device.profile()),
            DRIVER,
            Objects.toString(device.stated().driver(), "0"));
  }

  private static String literal(String text) {
    return "'" + Text.plain(text, 64).replace("\\", "\\\\").replace("'", "\\'") + "'";
  }

  private static int branchOf(SliceDevice device) {
    return device.stated().driver() == null ? 0 : device.stated().driver().major();
  }

  private static String expression(List<String> clauses) {
    return clauses.isEmpty()
        ? ""
        : "device.driver != '%s' || cel.bind(a, device.attributes[device.driver], %s)"
            .formatted(GpuResources.DRIVER, String.join(" && ", clauses));
  }
}
