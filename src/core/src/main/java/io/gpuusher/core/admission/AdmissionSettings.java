package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityMode;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.DataFile;
import java.util.List;

/**
 * The operator's settings for admission.
 *
 * @param runtimeClass the class that GPU pods get; if empty, the webhook adds none
 * @param demandLabels whether a declared need also excludes nodes that lack the labels to check it,
 *     as {@code unlabelledNodes: refuse} asks
 */
public record AdmissionSettings(
    String runtimeClass,
    List<Toleration> tolerations,
    Routing routing,
    boolean hideGpusFromSidecars,
    boolean demandLabels,
    AffinityMode affinity) {
  public static final AdmissionSettings DEFAULT =
      new AdmissionSettings(
          "nvidia",
          DataFile.rows(AdmissionSettings.class, "gpu-taints.txt").stream()
              .map(row -> new Toleration(row.get(0), false, row.get(1), "NoSchedule", null))
              .toList(),
          Routing.to(""),
          true,
          false);

  /** Creates settings with {@code affinity: auto}. */
  public AdmissionSettings(
      String runtimeClass,
      List<Toleration> tolerations,
      Routing routing,
      boolean hideGpusFromSidecars,
      boolean demandLabels) {
    this(runtimeClass, tolerations, routing, hideGpusFromSidecars, demandLabels, AffinityMode.AUTO);
  }
}
