package io.gpuusher.insight.doctor;

import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.filter.Diagnosis;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.Replicas;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Words;
import io.gpuusher.insight.manifest.Inventory;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks the workloads that have no pod at present, such as a CronJob between runs or a Deployment
 * scaled to zero. Each pod template goes through admission, so that {@code usher doctor} can report
 * a problem before the next pod has it.
 */
public record DormantWorkloads(List<Pod> templates, Admission admission, Fleet fleet) {
  public List<Finding> check() {
    List<Finding> findings = new ArrayList<>();
    var filter = new NodeFilter();
    List<TrackedPod> admitted = new ArrayList<>();
    for (Pod template : templates) {
      Decision decision = decide(template);
      if (decision instanceof Decision.Denied denied) {
        findings.add(
            Finding.of(
                Finding.Code.ANNOTATION_UNREADABLE,
                Finding.Severity.ERROR,
                "the pods of a workload will be denied: " + denied.message(),
                "correct it in the pod template",
                List.of(Inventory.nameOf(template))));
      } else if (decision instanceof Decision.Admitted made) {
        admitted.add(tracked(template, made));
        if (isJob(template)) {
          WrongFlavors.checkQueuedJob(
                  new TrackedPod(template, made.mutation().needs(), true), fleet)
              .filter(it -> made.mutation().needs().enforced())
              .ifPresent(findings::add);
        }
      }
    }
    for (List<TrackedPod> alike : StuckPods.alike(admitted, fleet)) {
      if (Replicas.noNodeFits(alike.get(0), fleet, filter)) {
        Diagnosis diagnosis = Diagnosis.of(alike.get(0), fleet, filter);
        findings.add(
            Finding.of(
                    Finding.Code.WORKLOAD_FITS_NOWHERE,
                    Finding.Severity.ERROR,
                    "no node would fit the next pods of " + Phrases.count(alike.size(), "workload"),
                    diagnosis.fix().orElse("add a GPU node"),
                    names(alike))
                .because(RefusalCounts.lines(diagnosis.refusals())));
      }
    }
    return findings;
  }

  public List<Finding> whatIf(DriverChange change, NeedsResolver resolver) {
    List<TrackedPod> admitted = new ArrayList<>();
    for (Pod template : templates) {
      if (decide(template) instanceof Decision.Admitted made) {
        admitted.add(tracked(template, made));
      }
    }
    return change.checkUnscheduled(
        admitted,
        "dormant workload",
        DormantWorkloads::names,
        fleet,
        new EnforcePreview(resolver, fleet::historyOf));
  }

  /**
   * Admits the template as if the cluster were in enforce mode, which is what every check of the
   * doctor previews. Only the template's own mode annotation exempts it.
   */
  private Decision decide(Pod template) {
    Map<String, String> annotations = new HashMap<>(template.annotations());
    if (annotations.keySet().stream().noneMatch(Mode.KEY::equalsIgnoreCase)) {
      annotations.put(Mode.KEY, Words.of(Mode.ENFORCE));
    }
    return admission.decide(
        template.withUid("").withResourceVersion("").withAnnotations(annotations), fleet);
  }

  private TrackedPod tracked(Pod template, Decision.Admitted made) {
    return made.mutation().admitted(template, fleet);
  }

  /** The pods and Jobs that other kinds create later pass the webhook before Kueue sees them. */
  private static boolean isJob(Pod template) {
    return template.owner() != null && template.owner().kind().equals("Job");
  }

  private static List<String> names(List<TrackedPod> templates) {
    return templates.stream().map(it -> Inventory.nameOf(it.pod())).toList();
  }
}
