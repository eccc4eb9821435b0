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
 * A parsed YAML or JSON file of workloads, as given to {@code usher explain} or pasted into the
 * console.
 *
 * @param workloads the pod templates that have GPUs or DRA claims, in the order of the file
 * @param notes remarks on the file that change no result
 * @param definitions the objects that this file, and the files given with it, define for workloads
 *     to use
 */
public record Manifest(
    String text, List<Workload> workloads, List<String> notes, Definitions definitions) {
  private static final int MAX_NOTE = 400;

  /**
   * Parses a file that stands alone. Throws {@link BadInput}, with the line, for a mistake.
   *
   * @param namespace the default for objects that state no namespace
   */
  public static Manifest parse(String text, GpuResources resources, String namespace) {
    return parse(text, resources, namespace, new Definitions().add(text));
  }

  /**
   * Parses one of several files, whose {@code definitions} have already been collected from all of
   * them.
   */
  public static Manifest parse(
      String text, GpuResources resources, String namespace, Definitions definitions) {
    List<Workload> workloads = new ArrayList<>();
    Set<String> notes = new LinkedHashSet<>();

    Consumer<SavedObject> read =
        object -> {
          for (Template template : Templates.of(object, definitions)) {
            new GpuRequests(template, resources).check();
            TemplateMistakes mistakes = new TemplateMistakes(object, template);
            // A template that mentions no GPU is not decoded, so a mistake in an unrelated workload
            // cannot fail the whole file.
            if (!mistakes.mentions(resources)) {
              mistakes.whyNoGpus(resources).ifPresent(notes::add);
              continue;
            }
            notes.addAll(UnknownFields.check(object, template));
            Workload workload = new Workload(object, template, resources, namespace, definitions);
            if (workload.pod().mayBeGpuPod()) {
              workloads.add(workload);
              notes.addAll(mistakes.unquotedText());
            } else {
              notes.add(
                  "%s%s %s has no GPU above zero under resources.limits or resources.requests"
                      .formatted(template.origin().linePrefix(), object.kind(), object.name()));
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

  /**
   * Returns the manifest without the affinity that an earlier run of {@link Rewriter} added, which
   * may be stale by now.
   */
  public Manifest withoutAddedAffinity() {
    return new Manifest(
        text, workloads.stream().map(Workload::withoutAddedAffinity).toList(), notes, definitions);
  }

  /**
   * Returns, for each workload, how many pods from earlier templates of the same object compete for
   * the same nodes. For example, a PyTorchJob's workers must fit beside its master.
   */
  public Map<Workload, Integer> podsAlongside() {
    Map<Object, Long> sums = new HashMap<>();
    Map<Workload, Integer> alongside = new HashMap<>();
    for (Workload workload : workloads) {
      long sum = sums.merge(workload.competitionKey(), (long) workload.replicas(), Long::sum);
      alongside.put(workload, (int) Math.min(Integer.MAX_VALUE, sum - workload.replicas()));
    }
    return alongside;
  }
}
