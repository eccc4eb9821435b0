package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityPlan;
import io.gpuusher.core.admission.affinity.AffinityPlanner;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.inference.Resolution;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.ModeLabel;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.Toleration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a new pod gets from the webhook. After the pod's needs are resolved, three steps run
 * in a row, and each returns a value:
 *
 * <ol>
 *   <li>{@link RuntimeClassChoice} decides on the runtime class and the containers' variables.
 *   <li>{@link AffinityChoice} decides on the node affinity.
 *   <li>{@link FitWarnings} says what will still keep the pod from running.
 * </ol>
 *
 * <p>Any thread may call this class.
 */
public final class Admission {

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
    List<Warning> warnings = new ArrayList<>();
    resolution.errors().forEach(error -> warnings.add(Warning.of(error)));
    label
        .mistake()
        .ifPresent(mistake -> warnings.add(Warning.of("the namespace's label " + mistake)));
    resolution.warnings().forEach(warning -> warnings.add(Warning.of(warning)));
    // A pod that opts out by its own annotation is still routed to Usher's scheduler. Otherwise two
    // schedulers would compete for the same GPUs.
    boolean audited =
        resolver.clusterMode() == Mode.AUDIT
            || (namespaceMode == Mode.AUDIT && needs.mode() == Mode.AUDIT);
    String scheduler =
        !audited && settings.routing().takes(pod, fleet.cluster())
            ? settings.routing().schedulerName()
            : "";
    if (needs.mode() == Mode.AUDIT) {
      var routed = new SchedulingChanges(List.of(), AffinityChanges.NONE, scheduler, null);
      return new Decision.Admitted(
          new Mutation(needs, RuntimeChanges.NONE, routed),
          List.copyOf(warnings),
          resolution.notes());
    }
    return mutate(pod, resolution, scheduler, fleet, warnings);
  }

  /**
   * Returns whether an ephemeral container that joins this running pod must be kept from seeing the
   * node's GPUs, which the runtime class that Usher added would otherwise show it.
   */
  public boolean confinesEphemeralContainers(Pod pod) {
    return settings.hideGpusFromSidecars() && RuntimeClassChoice.wasAddedTo(pod);
  }

  private Decision mutate(
      Pod pod, Resolution resolution, String scheduler, Fleet fleet, List<Warning> earlier) {
    var filter = new NodeFilter();
    var routed =
        new Mutation(
            resolution.needs(),
            RuntimeChanges.NONE,
            new SchedulingChanges(
                tolerations(pod),
                AffinityChanges.NONE,
                scheduler,
                markedContainer(pod, scheduler)));

    Mutation withClass =
        routed.with(
            new RuntimeClassChoice(settings, fleet, filter)
                .choose(pod, routed, resolution.driverCapabilities()));
    boolean hasExtender =
        settings
            .routing()
            .extenderSchedulers()
            .contains(scheduler.isEmpty() ? pod.spec().scheduler() : scheduler);
    AffinityChoice.Result affinity =
        new AffinityChoice(planner, fleet, filter, withClass.infoOf(pod, fleet), hasExtender)
            .choose();
    Mutation mutation = withClass.with(affinity.changes());
    AffinityPlan demands = planner.demands(mutation.needs(), pod.demand(), fleet);
    List<Warning> ofFit = new FitWarnings(pod, mutation, demands, fleet, filter).all();

    List<Warning> warnings = new ArrayList<>(earlier);
    affinity.warnings().forEach(warning -> warnings.add(Warning.of(warning)));
    warnings.addAll(ofFit);
    return new Decision.Admitted(mutation, List.copyOf(warnings), resolution.notes());
  }

  /**
   * Returns the container that gets {@link Mutation#CLAIMS_MARKER}, or null. The cluster's own
   * scheduler calls an extender only for pods that name one of its managed resources, and a pod
   * whose GPUs all come from DRA claims names none.
   */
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

  private List<Toleration> tolerations(Pod pod) {
    List<Toleration> missing = new ArrayList<>(settings.tolerations());
    pod.spec().constraints().tolerations().forEach(own -> missing.removeIf(own::covers));
    return List.copyOf(missing);
  }
}
