package io.gpuusher.insight.doctor;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.time.Instant;
import java.util.List;

/**
 * Running pods of one workload that a smaller GPU of this fleet would hold. The doctor reports them
 * as {@code GpuLargerThanNeeded}, and the console shows them. {@link Rightsizing} finds them.
 *
 * @param model the GPU model on which the pods run
 * @param smallerModel the model with the least memory, of those that the pods could get
 * @param needed the GPU memory that is enough for the workload, with a margin
 * @param peakMemoryMiB the measured peak; 0 if {@code needed} was computed from the pods' model
 * @param startMissed whether the agent began to measure only after the pods had started
 */
public record OversizedPods(
    List<Pod> pods,
    String model,
    String smallerModel,
    MemorySize needed,
    long peakMemoryMiB,
    boolean startMissed) {

  /** Returns the fleet's oversized pods, as this doctor's settings judge them. */
  public static List<OversizedPods> in(Fleet fleet, Doctor doctor, Instant now) {
    var enforcement = new EnforcePreview(doctor.resolver(), fleet::historyOf);
    var smallerGpus = new SmallerGpus(fleet, enforcement, doctor.tolerationsUnder(fleet));
    return new Rightsizing(fleet, enforcement, smallerGpus).find(now);
  }

  /** Returns the annotation that lets the pods onto the smaller GPU, as a line of YAML. */
  public String annotation() {
    return Rightsizing.ANNOTATION + ": " + needed;
  }

  /** Returns a sentence that says where {@link #needed} comes from, and what it leaves out. */
  public String evidence() {
    if (peakMemoryMiB == 0) {
      return "the model needs about %s per GPU; on a smaller GPU, an engine serves fewer requests at once"
          .formatted(needed);
    }
    return "the measured peak is %s per GPU%s"
        .formatted(
            MemorySize.describeGib(peakMemoryMiB / 1024.0),
            startMissed ? ", but the agent did not see the start, which may take more" : "");
  }

  Finding finding() {
    return Finding.of(
            Code.GPU_LARGER_THAN_NEEDED,
            Severity.NOTE,
            "%s on %s would fit the smaller %s"
                .formatted(Phrases.count(pods.size(), "pod"), model, smallerModel),
            "if speed allows, annotate the pod template " + annotation(),
            pods.stream().map(Pod::key).toList())
        .because(List.of(evidence()));
  }
}
