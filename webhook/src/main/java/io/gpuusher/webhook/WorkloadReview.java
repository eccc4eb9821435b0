package io.gpuusher.webhook;

import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.patch.TemplatePatch;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.cluster.workload.KueueWorkload;
import io.gpuusher.cluster.workload.PodSet;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.admission.Warning;
import io.gpuusher.core.admission.WorkloadWarnings;
import io.gpuusher.core.fleet.Claims;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.needs.StrayNeeds;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * The review of a workload's pod templates. A workload gets warnings, and is never denied. If Kueue
 * chooses its flavors from the templates, these also get a {@link TemplatePatch}.
 *
 * @param stored the workload as it was before an update; null for a new workload
 */
record WorkloadReview(String kind, String namespace, Field object, @Nullable Field stored) {
  /** This is more than Kueue allows a workload, and it bounds the work of one review. */
  private static final int MAX_TEMPLATES = 32;

  /** A template that asks for GPUs, decoded as a pod. */
  record GpuTemplate(PodSet set, Pod pod) {}

  /** Decodes the templates that ask for GPUs. A template of the wrong shape throws. */
  List<GpuTemplate> gpuTemplates(PodDecoder decoder, Claims claims) {
    List<GpuTemplate> templates = new ArrayList<>();
    for (PodSet set : podSets(object)) {
      Pod read = BuiltInWorkload.podOf(decoder.decode(set.template()), kind, namespace, name());
      Pod pod = claims.resolve(read);
      if (Admission.concerns(pod)) {
        templates.add(new GpuTemplate(set, pod));
      }
    }
    return templates;
  }

  /** Returns the patch that keeps an update from removing what the workload got when it was new. */
  ArrayNode restoration() {
    return stored != null && new KueueWorkload(kind, stored).isQueuedByTemplate()
        ? TemplatePatch.ofUpdate(kind, object, stored)
        : Json.array();
  }

  /** Whether this is an update that changes no container, and so deserves no new warning. */
  boolean keepsItsContainers() {
    return stored != null && containers(object).equals(containers(stored));
  }

  ReviewResponse reply(
      List<GpuTemplate> templates, BiFunction<Pod, Fleet, Decision> admission, Fleet fleet) {
    var kueue = new KueueWorkload(kind, object);
    Set<Warning> warnings = new LinkedHashSet<>();
    Map<PodSet, Mutation> mutations = new LinkedHashMap<>();
    for (GpuTemplate template : templates) {
      Pod pod = kueue.queued(template.pod(), podsAdmittedWith(template, templates));
      Decision decision = admission.apply(pod, fleet);
      warnings.addAll(WorkloadWarnings.of(pod, template.set().pods(), decision, fleet));
      StrayNeeds.of(pod, annotationKeys(template.set().template()), kind, annotationKeys(object))
          .forEach(text -> warnings.add(Warning.of(text)));
      if (decision instanceof Decision.Admitted admitted) {
        mutations.put(template.set(), admitted.mutation().forStoredTemplate(pod, fleet));
      }
    }
    String lead =
        Text.plain(kind, 40) + (name().isEmpty() ? "" : " " + Text.plain(name(), 63)) + ": ";
    return ReviewResponse.warned(
        stored == null && kueue.isQueuedByTemplate()
            ? TemplatePatch.ofNew(object, mutations)
            : Json.array(),
        warnings.stream().flatMap(it -> it.lines(lead).stream()).toList());
  }

  static Collection<String> annotationKeys(Field object) {
    return object.get("metadata").get("annotations").keys();
  }

  /**
   * Kueue admits all templates together, and they may all need the same flavor. So this returns the
   * GPUs of the whole workload, counted in pods of the given template.
   */
  private static int podsAdmittedWith(GpuTemplate template, List<GpuTemplate> all) {
    double gpus =
        all.stream().mapToDouble(it -> (double) it.set().pods() * it.pod().demand().total()).sum();
    return (int) Math.ceil(gpus / template.pod().demand().total());
  }

  private List<PodSet> podSets(Field workload) {
    return PodSet.of(kind, workload).stream().limit(MAX_TEMPLATES).toList();
  }

  private List<JsonNode> containers(Field workload) {
    return podSets(workload).stream()
        .map(set -> set.template().node().at("/spec/containers"))
        .toList();
  }

  private String name() {
    return object.get("metadata").get("name").text();
  }
}
