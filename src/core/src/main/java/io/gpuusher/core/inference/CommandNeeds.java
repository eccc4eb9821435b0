package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.Feature;
import io.gpuusher.core.needs.Condition;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.SeparateGpus;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.command.Flag;
import io.gpuusher.core.workload.command.Launch;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the needs that a command line states directly: a number format, a video encoder, or
 * separate GPUs for several processes.
 */
final class CommandNeeds implements NeedSource {
  private static final Capability LEAST_FOR_AV1 = new Capability(8, 9);
  private static final Set<String> TRUE = Set.of("", "true", "1", "yes", "t", "y");
  private static final Pattern SEVERAL = Pattern.compile("[2-9]|[1-9]\\d{1,3}|gpu|auto");

  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    Function<Flag, String> given =
        flag -> Text.fold(container.flag(flag).orElse("none")).replace("torch.", "");
    // float16 implies no need, because it also runs without tensor cores. SGLang falls back to
    // float16 by itself, so its --dtype proves nothing.
    String dtype = given.apply(Flag.DTYPE);
    boolean fp8 = dtype.startsWith("fp8") || dtype.startsWith("float8");
    if (fp8 || dtype.equals("bfloat16") || dtype.equals("bf16")) {
      add(
          container,
          fp8 ? Feature.FP8 : Feature.BF16,
          "--dtype " + container.flag(Flag.DTYPE).orElseThrow(),
          !container.runs("sglang"),
          evidence);
    }
    if (TRUE.contains(given.apply(Flag.TF32))) {
      add(container, Feature.TF32, "--tf32", true, evidence);
    }
    if (Set.of("e4m3", "hybrid").contains(given.apply(Flag.FP8))
        || given.apply(Flag.PRECISION).startsWith("transformer-engine")) {
      add(container, Feature.FP8, "for FP8 training", true, evidence);
    }
    // Later PyTorch releases emulate bf16 slowly on older GPUs, so only an old build proves this
    // need.
    if (TRUE.contains(given.apply(Flag.BF16)) || given.apply(Flag.PRECISION).startsWith("bf16")) {
      add(
          container,
          Feature.BF16,
          "for bf16 training",
          container.hasTrait("torch", "no-bf16-fallback"),
          evidence);
    }
    video(container, evidence);
    boolean several =
        Stream.of(Flag.TENSOR, Flag.PIPELINE, Flag.PROCESSES)
            .map(given)
            .anyMatch(SEVERAL.asMatchPredicate());
    if (several && container.spec().gpuCount() > 1) {
      evidence.add(need(container, new SeparateGpus(), "for several processes", true));
    }
  }

  /**
   * Adds the need for NVENC. A command line that also names a software encoder may fall back to
   * that, so the need is then only likely.
   */
  private static void video(ContainerInfo container, Evidence evidence) {
    Set<String> encoders = container.launch().encoders();
    boolean certain = encoders.stream().noneMatch(name -> name.startsWith("lib"));
    encoders.stream()
        .filter(name -> !name.startsWith("lib"))
        .sorted()
        .findFirst()
        .ifPresent(
            name -> {
              add(container, Feature.NVENC, name, certain, evidence);
              if (name.contains("av1")) {
                evidence.add(
                    need(
                        container,
                        new MinCapability(LEAST_FOR_AV1, List.of()),
                        name,
                        certain && encoders.size() == 1));
              }
            });
  }

  private static void add(
      ContainerInfo container, Feature feature, String detail, boolean certain, Evidence evidence) {
    evidence.add(need(container, MinCapability.of(List.of(feature)), detail, certain));
  }

  /** A need is proven only if its command is sure to run and its arguments cannot change. */
  private static Need need(
      ContainerInfo container, Condition condition, String detail, boolean certain) {
    return Need.inferred(
        condition,
        container.argument(detail),
        certain && container.launch().trust() == Launch.Trust.CERTAIN);
  }
}
