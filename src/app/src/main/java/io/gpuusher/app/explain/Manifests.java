package io.gpuusher.app.explain;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.insight.explain.Question;
import io.gpuusher.insight.explain.RenderedReport;
import io.gpuusher.insight.manifest.Definitions;
import io.gpuusher.insight.manifest.GpuQuota;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.insight.manifest.Workload;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

/**
 * The manifests that were given with {@code -f}. They are read together, because one file may
 * define an object, such as a ConfigMap, that a workload in another refers to. An invalid file
 * causes a {@link BadInput}.
 */
record Manifests(Map<InputFile, Manifest> byFile, List<GpuQuota> quotas) {
  static Manifests read(
      List<InputFile> files, GpuResources resources, String namespace, Definitions definitions) {
    List<GpuQuota> quotas = List.of();
    Map<InputFile, String> texts = new LinkedHashMap<>();
    for (InputFile file : files) {
      String text = file.read(in -> TextFiles.decode(TextFiles.read(in)));
      texts.put(file, text);
      quotas = file.withFileName(() -> definitions.add(text).quotas(namespace));
    }
    Map<InputFile, Manifest> manifests = new LinkedHashMap<>();
    texts.forEach(
        (file, text) ->
            manifests.put(
                file,
                file.withFileName(() -> Manifest.parse(text, resources, namespace, definitions))));
    return new Manifests(manifests, quotas);
  }

  List<Pod> pods() {
    return byFile.values().stream()
        .flatMap(it -> it.workloads().stream())
        .map(Workload::pod)
        .toList();
  }

  List<Pod> podsIn(Fleet fleet) {
    return byFile.values().stream()
        .flatMap(it -> it.workloads().stream())
        .map(it -> it.podIn(fleet))
        .toList();
  }

  /** Calls {@code answer} with the workloads of each file, and joins the reports. */
  RenderedReport explain(
      ClusterSource cluster,
      boolean ignoreBusy,
      BiFunction<Manifest, Map<Workload, Question>, RenderedReport> answer) {
    List<GpuQuota> all =
        GpuQuota.applied(
            pods().stream()
                .map(Pod::namespace)
                .distinct()
                .flatMap(it -> cluster.quotas(it).stream())
                .toList(),
            quotas);
    List<RenderedReport> answers = new ArrayList<>();
    byFile.forEach(
        (file, manifest) ->
            answers.add(
                file.withFileName(
                    () ->
                        answer.apply(
                            manifest,
                            Question.about(
                                manifest,
                                byFile.size() > 1 ? file.name() : "",
                                all,
                                ignoreBusy)))));
    return RenderedReport.join(answers);
  }
}
