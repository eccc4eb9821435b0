package io.gpuusher.insight.manifest;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import java.io.BufferedReader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A file of workloads.
 *
 * @param workloads its pod templates with GPUs or DRA claims, in its order
 * @param notes remarks on the file that change no result
 * @param definitions of this file, and of those that are applied with it
 */
public record Manifest(
    String text, List<Workload> workloads, List<String> notes, Definitions definitions) {
  private static final int MAX_NOTE = 400;

  /**
   * Throws {@link BadInput}, with the line.
   *
   * @param namespace of the objects that name none
   */
  public static Manifest parse(String text, GpuResources resources, String namespace) {
    return parse(text, resources, namespace, new Definitions().add(text));
  }

  /** The same for one of several files. */
  public static Manifest parse(
      String text, GpuResources resources, String namespace, Definitions definitions) {
    List<Workload> workloads = new ArrayList<>();
    Set<String> notes = new LinkedHashSet<>();

    Consumer<SavedObject> read =
        object -> {
          for (Template template : Templates.of(object, definitions)) {
            new GpuRequests(template, resources).check();
            TemplateMistakes oversights = new TemplateMistakes(object, template);
            // Other templates are not read at all, so that nothing in them can fail the file.
            if (!oversights.mentions(resources)) {
              oversights.whyNoGpus(resources).ifPresent(notes::add);
              continue;
            }
            Workload workload = new Workload(object, template, resources, namespace, definitions);
            if (workload.pod().mayBeGpuPod()) {
              workloads.add(workload);
              notes.addAll(oversights.unquotedText());
            } else {
              notes.add(
                  "%s%s %s has no GPU above zero under resources.limits or resources.requests"
                      .formatted(template.origin().lead(), object.kind(), object.name()));
            }
          }
        };
    notes.addAll(SavedObject.read(new BufferedReader(new StringReader(text)), read).values());
    return new Manifest(
        text,
        List.copyOf(workloads),
        notes.stream().map(note -> Text.plain(note, MAX_NOTE)).toList(),
        definitions);
  }

  /** As it was before {@link Rewriter} added an affinity to it, which may be stale by now. */
  public Manifest withoutAddedAffinity() {
    return new Manifest(
        text, workloads.stream().map(Workload::withoutAddedAffinity).toList(), notes, definitions);
  }

  /**
   * For each workload, the pods of earlier templates of its object that want the same nodes at the
   * same time.
   */
  public Map<Workload, Integer> podsAlongside() {
    Map<Object, Long> sums = new HashMap<>();
    Map<Workload, Integer> alongside = new HashMap<>();
    for (Workload workload : workloads) {
      long sum = sums.merge(workload.likeness(), (long) workload.replicas(), Long::sum);
      alongside.put(workload, (int) Math.min(Integer.MAX_VALUE, sum - workload.replicas()));
    }
    return alongside;
  }
}
