package io.gpuusher.core.admission;

import io.gpuusher.core.admission.affinity.AffinityMode;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.DataFile;
import java.util.List;

/**
 * The operator's choices. An empty name turns its part off.
 *
 * @param demandLabels {@code unlabelledNodes: refuse}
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

  /** With {@code affinity: auto}. */
  public AdmissionSettings(
      String runtimeClass,
      List<Toleration> tolerations,
      Routing routing,
      boolean hideGpusFromSidecars,
      boolean demandLabels) {
    this(runtimeClass, tolerations, routing, hideGpusFromSidecars, demandLabels, AffinityMode.AUTO);
  }
}
