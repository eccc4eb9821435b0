package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.admission.affinity.TermChanges;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PodRequirements;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.inference.Resolution;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.ModeLabel;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.NodeConstraints;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what a new pod gets. Safe for any thread. */
public final class Admission {
  /** The API server cuts longer warnings. */
  private static final int MAX_WARNING = 256;

  private final AdmissionSettings settings;
  private final NeedsResolver resolver;
  private final AffinityPlanner planner;

  public Admission(AdmissionSettings settings, NeedsResolver resolver, Catalogue catalogue) {
    this.settings = settings;
    this.resolver = resolver;
    this.planner = new AffinityPlanner(catalogue, settings.affinity(), settings.demandLabels());
  }

  public static boolean concerns(Pod pod) {
    return pod.isGpuPod() && !pod.isMirror();
  }

  public Decision decide(Pod given, Fleet fleet) {
    Pod pod = fleet.cluster().claims().resolve(given);
    if (!concerns(pod)) {
      return new Decision.Untouched();
    }
    ModeLabel label = fleet.cluster().modeLabelOf(pod.namespace());
    Mode namespaceMode = label.modeUnder(resolver.clusterMode());
    Resolution resolution = resolver.resolve(pod, namespaceMode, fleet.historyOf(pod));
    Needs needs = resolution.needs();
    if (needs.enforced() && !resolution.errors().isEmpty()) {
      return new Decision.Denied(resolution.errors());
    }
    List<String> warnings = new ArrayList<>(resolution.errors());
    label.mistake().ifPresent(mistake -> warnings.add("the namespace's label " + mistake));
    warnings.addAll(resolution.warnings());
    // A pod that opts out by itself is still routed, or two schedulers would compete for its GPUs.
    boolean audited =
        resolver.clusterMode() == Mode.AUDIT
            || (namespaceMode == Mode.AUDIT && needs.mode() == Mode.AUDIT);
    String scheduler =
        !audited && settings.routing().takes(pod, fleet.cluster())
            ? settings.routing().schedulerName()
            : "";
    Mutation mutation =
        needs.mode() == Mode.AUDIT
            ? new Mutation(
                needs,
                "",
                List.of(),
                List.of(),
                TermChanges.NONE,
                TermChanges.NONE,
                List.of(),
                Map.of(),
                scheduler,
                null)
            : mutate(pod, resolution, scheduler, fleet, warnings);
    return new Decision.Admitted(
        mutation,
        warnings.stream().map(warning -> Text.plain(warning, MAX_WARNING)).toList(),
        resolution.notes());
  }

  /** Whether a container that joins a running pod is to be kept from its GPUs. */
  public boolean confinesEphemeralContainers(Pod pod) {
    return settings.hideGpusFromSidecars() && hasOurClass(pod);
  }

  private Mutation mutate(
      Pod pod, Resolution resolution, String scheduler, Fleet fleet, List<String> warnings) {
    Needs needs = resolution.needs();
    var filter = new NodeFilter();
    var mutation =
        new Mutation(
            needs,
            "",
            List.of(),
            tolerations(pod),
            TermChanges.NONE,
            TermChanges.NONE,
            List.of(),
            resolution.driverCapabilities(),
            scheduler,
            markedContainer(pod, scheduler));
    // CDI gives a container its claimed devices, and the claims' selectors choose them.
    boolean claimed = pod.demand().isAllClaimed();
    if (!claimed && takesClass(pod, mutation, fleet, filter)) {
      mutation = mutation.withRuntimeClass(settings.runtimeClass(), confined(pod));
    } else if (hasOurClass(pod)) {
      // The API server calls again after another webhook has added a sidecar.
      mutation = mutation.withRuntimeClass("", confined(pod));
    }
    // Affinity cannot move a pod that is tied to its node: it would only leave it pending, or
    // failing in a loop.
    if (needs.enforced() && !claimed && !pod.isBound() && !pod.isOfDaemonSet()) {
      List<Mutation.Preference> preferences = List.of();
      boolean hasExtender =
          settings
              .routing()
              .extenderSchedulers()
              .contains(scheduler.isEmpty() ? pod.spec().scheduler() : scheduler);
      AffinityPlan plan = planner.plan(needs, pod, fleet, false);
      if (!hasExtender) {
        var unfit = new UnfitNodes(mutation.admitted(pod, fleet), plan, fleet, filter);
        if (planner.mayAddTo(pod, fleet)) {
          plan = plan.and(unfit.exclude());
          preferences =
              DoubtedNodes.preferences(new PodRequirements(needs, pod.demand(), ""), fleet, filter);
        }
        warnings.addAll(unfit.unpromised());
      }
      if (planner.mayAddTo(pod, fleet)) {
        List<Mutation.Preference> taught =
            LessonPreference.of(mutation.infoOf(pod, fleet), fleet, hasExtender);
        preferences = Stream.concat(taught.stream(), preferences.stream()).toList();
      }
      List<SelectorTerm> own = pod.spec().constraints().terms();
      Optional<TermChanges> lasting = plan.into(own);
      Optional<TermChanges> changes =
          hasExtender ? planner.plan(needs, pod, fleet, true).into(own) : lasting;
      if (changes.isEmpty()) {
        warnings.add(
            "added no node affinity: the pod has more than "
                + AffinityPlan.MAX_TERMS
                + " terms of its own");
      }
      mutation =
          mutation.withAffinity(
              changes.orElse(TermChanges.NONE), lasting.orElse(TermChanges.NONE), preferences);
    }
    AffinityPlan demands = planner.demands(needs, pod.demand(), fleet);
    warnings.addAll(new FitWarnings(pod, mutation, demands, fleet, filter).all());
    return mutation;
  }

  /**
   * The API server rejects a pod whose class is missing or contradicts its selector. Nor may the
   * class take away every node that the pod could have had.
   */
  private boolean takesClass(Pod pod, Mutation mutation, Fleet fleet, NodeFilter filter) {
    RuntimeClass wanted = fleet.cluster().runtimeClasses().get(settings.runtimeClass());
    NodeConstraints own = pod.spec().constraints();
    if (wanted == null
        || !pod.spec().runtimeClassName().isEmpty()
        || !wanted.nodeSelector().entrySet().stream()
            .allMatch(label -> own.allows(label.getKey(), label.getValue()))) {
      return false;
    }
    Predicate<NodeState> supported = state -> wanted.supports(state.node());
    PodInfo with = mutation.withRuntimeClass(settings.runtimeClass(), List.of()).infoOf(pod, fleet);
    if (fleet.gpuNodes().anyMatch(supported.and(it -> filter.fitsWhenEmpty(with, it, fleet)))) {
      return true;
    }
    PodInfo without = mutation.infoOf(pod, fleet);
    Predicate<NodeState> fits = state -> filter.fitsWhenEmpty(without, state, fleet);
    // A node that a failure has closed to the class is to be waited for, not used without it.
    if (fleet.gpuNodes().anyMatch(supported.and(fits))) {
      return true;
    }
    Predicate<NodeState> selected =
        state ->
            pod.isBound()
                ? state.name().equals(pod.spec().nodeName())
                : own.selects(state.name(), state.node().labels());
    return fleet.gpuNodes().noneMatch(fits)
        && (fleet.gpuNodes().noneMatch(selected)
            || fleet.gpuNodes().anyMatch(supported.and(selected)));
  }

  /** The cluster's scheduler calls the extender only for pods that name one of its resources. */
  private @Nullable Container markedContainer(Pod pod, String routedTo) {
    Routing routing = settings.routing();
    String scheduler = pod.spec().scheduler();
    boolean marked =
        pod.demand().isAllClaimed()
            && !pod.isBound()
            && routedTo.isEmpty()
            && !scheduler.equals(routing.schedulerName())
            && routing.extenderSchedulers().contains(scheduler);
    return marked ? pod.spec().gpuContainers().stream().findFirst().orElse(null) : null;
  }

  private static boolean hasOurClass(Pod pod) {
    return pod.labels().containsKey(Mutation.CLASS_ADDED_LABEL)
        && !pod.spec().runtimeClassName().isEmpty();
  }

  /** The class covers the whole pod, and gives each container the GPUs that a variable names. */
  private List<Container> confined(Pod pod) {
    return pod.spec().containers().stream()
        .filter(it -> it.mayExceedAllocation() && (it.usesGpu() || settings.hideGpusFromSidecars()))
        .toList();
  }

  private List<Toleration> tolerations(Pod pod) {
    List<Toleration> missing = new ArrayList<>(settings.tolerations());
    pod.spec().constraints().tolerations().forEach(own -> missing.removeIf(own::covers));
    return List.copyOf(missing);
  }
}
