package io.gpuusher.core.inference;

import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.needs.Kernels;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.workload.image.KernelLabel;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Derives needs from the kernels that an inspection found in the image's binaries. */
public final class InspectedNeeds implements NeedSource {
  InspectedNeeds() {}

  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    KernelLabel label = container.inspected();
    if (label == null) {
      return;
    }
    List<Version> stated =
        Stream.of(
                Optional.ofNullable(container.build())
                    .filter(found -> found.installed() && found.build().certain())
                    .map(found -> found.build().cuda()),
                container.ownVariables().cuda(),
                container.imageVariables().cuda())
            .flatMap(Optional::stream)
            .toList();
    of(label, stated, new Source(Source.Kind.IMAGE, container.spec().image()))
        .forEach(evidence::add);
  }

  /**
   * Returns the needs of an inspection result. Binaries show only CUDA's major version, so the
   * minor version comes from the first of {@code stated} that has the same major.
   */
  public static List<Need> of(KernelLabel label, List<Version> stated, Source source) {
    Need kernels = Need.of(new Kernels(label.kernels(), true), source);
    Integer major = label.cudaMajor();
    if (major == null) {
      return List.of(kernels);
    }
    Version cuda =
        stated.stream().filter(it -> it.major() == major).findFirst().orElse(Version.of(major, 0));
    return List.of(kernels, Need.of(MinCuda.of(cuda), source));
  }
}
