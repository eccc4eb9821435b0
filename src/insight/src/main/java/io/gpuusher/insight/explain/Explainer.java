package io.gpuusher.insight.explain;

import static java.util.Objects.requireNonNull;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.admission.affinity.DeviceSelectors;
import io.gpuusher.core.filter.Blockers;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.filter.PoolGrowth;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.MissingClaims;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.Resolution;
import io.gpuusher.core.learning.CrashingPod;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.NodeScores;
import io.gpuusher.core.scheduling.NodeScores.Scored;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.insight.manifest.Rewriter;
import io.gpuusher.insight.manifest.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Builds the answers of {@code usher explain}, for the command, the service and the console. The
 * explainer calls the same admission and scheduling code as the webhook and the extender, so its
 * answers match theirs. It does no I/O, and any thread may call it.
 */
public record Explainer(Decoders readers, Admission admission, PlacementSettings placement) {
  /**
   * Explains every GPU workload of a manifest. Throws {@link BadInput}, with line numbers, for
   * annotations that the webhook would deny.
   */
  public Explanation explain(Manifest manifest, Fleet fleet, Instant now) {
    return explain(
        manifest,
        Question.about(manifest, "", manifest.definitions().quotas("default"), false),
        fleet,
        now);
  }

  /**
   * Explains every GPU workload of a manifest, with a {@link Question} for each that the caller has
   * prepared.
   */
  public Explanation explain(
      Manifest manifest, Map<Workload, Question> questions, Fleet fleet, Instant now) {
    Map<Workload, Decision.Admitted> decisions = admit(manifest, fleet);
    var scores = new NodeScores(fleet, placement, now);
    List<Report> reports = new ArrayList<>();
    decisions.forEach(
        (workload, admitted) ->
            reports.add(
                report(
                    requireNonNull(questions.get(workload)),
                    workload.podIn(fleet),
                    admitted,
                    fleet,
                    scores)));
    return new Explanation(List.copyOf(reports), manifest.notes());
  }

  static Report report(
      Question question, Pod pod, Decision.Admitted admitted, Fleet fleet, NodeScores scores) {
    Mutation mutation = admitted.mutation();
    var mutated = mutation.admitted(pod, fleet);
    QueuedReport queued = QueuedReport.of(mutated, fleet);
    List<Scored> scored = queued.withinQueue(scores.of(mutated));
    List<Scored> nodes = question.ignoreBusy() ? ReplicaCapacity.ignoringBusy(scored) : scored;
    ReplicaCapacity room =
        ReplicaCapacity.of(question, pod, PodInfo.of(fleet, mutated), nodes, fleet);
    List<String> warnings = new ArrayList<>(question.warnings());
    if (!room.obstacle().isEmpty()) {
      warnings.add("the API server will reject the pod: " + room.obstacle());
    }
    warnings.addAll(Cautions.of(pod, fleet));
    PoolGrowth.obstacle(mutated, fleet, new NodeFilter()).ifPresent(warnings::add);
    return new Report(
        question.kind(),
        question.place(),
        pod,
        mutation.needs(),
        question.referenced().patch(pod, question.pod(), mutation),
        Stream.concat(MutationText.of(mutation).stream(), queued.excludedFlavors().stream())
            .toList(),
        Stream.concat(admitted.typedWarnings().stream(), warnings.stream().map(Warning::of))
            .toList(),
        admitted.notes(),
        nodes,
        room.replicas(),
        room.obstacle(),
        PoolGrowth.poolsFor(mutated, fleet, new NodeFilter()),
        selector(mutated, fleet),
        null,
        blockers(mutated, nodes, fleet));
  }

  /**
   * Explains a pod that already exists, without admitting it again. If the webhook never saw the
   * pod, the report lists the changes that the pod missed, and includes their patch if the pod's
   * {@code json} is given.
   */
  public Explanation explain(
      TrackedPod known, @Nullable JsonNode json, boolean ignoreBusy, Fleet fleet, Instant now) {
    Pod pod = known.pod();
    // A pod that missed the webhook has no recorded needs. They are resolved again, because its
    // images may have been read since the pod was first seen.
    TrackedPod tracked = known.mutated() ? known : readers.tracker().track(pod, fleet.cluster());
    Resolution resolution =
        readers.resolver().resolve(pod, tracked.needs().mode(), fleet.historyOf(pod));
    List<String> warnings = new ArrayList<>(resolution.errors());
    warnings.addAll(resolution.warnings());
    warnings.addAll(Cautions.ofExisting(tracked, fleet, now));
    PoolGrowth.obstacle(tracked, fleet, new NodeFilter()).ifPresent(warnings::add);
    Mutation missed =
        !tracked.mutated()
                && admission.decide(unbound(pod), fleet) instanceof Decision.Admitted admitted
            ? admitted.mutation()
            : null;
    List<Scored> scored = new NodeScores(fleet, placement, now).of(tracked);
    List<Scored> nodes = ignoreBusy ? ReplicaCapacity.ignoringBusy(scored) : scored;
    Report report =
        new Report(
            "Pod",
            "",
            pod,
            tracked.needs(),
            missed == null || json == null ? Json.array() : PodPatch.of(json, missed),
            missed == null ? List.of() : MutationText.of(missed),
            warnings.stream().map(Warning::of).toList(),
            tracked.mutated() ? unknownMemory(tracked, resolution) : resolution.notes(),
            nodes,
            new Replicas(1, nodes.stream().anyMatch(Scored::fits) ? 1 : 0),
            "",
            PoolGrowth.poolsFor(tracked, fleet, new NodeFilter()),
            selector(tracked, fleet),
            CrashingPod.of(pod, fleet, now).orElse(null),
            blockers(tracked, nodes, fleet));
    return new Explanation(List.of(report), List.of());
  }

  /**
   * Returns the manifest's text with the affinity and tolerations from admission written into each
   * pod template.
   */
  public String rewrite(Manifest manifest, Fleet fleet) {
    Map<Workload, Decision.Admitted> decisions = admit(manifest, fleet);
    return Rewriter.rewrite(
        manifest,
        workload ->
            decisions.containsKey(workload)
                ? PodPatch.of(workload.json(), decisions.get(workload).mutation().forTemplate())
                : Json.array());
  }

  private Map<Workload, Decision.Admitted> admit(Manifest manifest, Fleet fleet) {
    Map<Workload, Decision.Admitted> decisions = new LinkedHashMap<>();
    Set<String> errors = new LinkedHashSet<>();
    for (Workload workload : manifest.workloads()) {
      Pod pod = workload.podIn(fleet);
      if (fleet.cluster().claims().watched()) {
        Cautions.missingClaims(pod).forEach(error -> errors.add(workload.locate(error)));
      }
      Decision decision = admission.decide(pod, fleet);
      if (decision instanceof Decision.Admitted admitted) {
        decisions.put(workload, admitted);
      } else if (decision instanceof Decision.Denied denied) {
        denied.errors().forEach(error -> errors.add(workload.locate(error)));
      }
    }
    refuse(errors);
    return decisions;
  }

  /**
   * Throws {@link BadInput} if an existing pod waits for a claim or template that does not exist.
   * Nothing then shows what the pod asks for, so it cannot be judged.
   */
  public static void refuseMissingClaims(Pod pod, Fleet fleet) {
    refuse(
        MissingClaims.of(pod, fleet.cluster().claims()).stream()
            .map(it -> "the pod " + pod.key() + " has " + it.describe() + "; " + MissingClaims.FIX)
            .toList());
  }

  /** Throws {@link BadInput} that lists the {@code errors}, unless there are none. */
  public static void refuse(Collection<String> errors) {
    if (!errors.isEmpty()) {
      throw new BadInput(
          errors.size() == 1
              ? errors.iterator().next()
              : errors.size() + " annotations cannot be read:\n  " + String.join("\n  ", errors));
    }
  }

  /**
   * Returns the notes on why the pod's GPU memory is unknown. There are none if the pod's needs
   * record has a memory need, since the webhook may have read sources that this process cannot.
   */
  private static List<String> unknownMemory(TrackedPod tracked, Resolution resolution) {
    return tracked.needs().of(MinMemory.class).isEmpty() ? resolution.unknownMemory() : List.of();
  }

  private static Blockers blockers(TrackedPod pod, List<Scored> nodes, Fleet fleet) {
    return nodes.stream().anyMatch(Scored::fits)
        ? Blockers.NONE
        : Blockers.of(pod, fleet, new NodeFilter());
  }

  private static String selector(TrackedPod pod, Fleet fleet) {
    return pod.pod().demand().claimed().count() == 0
        ? ""
        : DeviceSelectors.of(pod, fleet).required();
  }

  private static Pod unbound(Pod pod) {
    return pod.withSpec(pod.spec().unplaced());
  }
}
