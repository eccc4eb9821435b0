package io.gpuusher.core.inference;

import io.gpuusher.core.needs.CpuArchitectures;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.workload.image.ImageConfig;
import java.util.Set;

/**
 * Adds a CPU architecture need if the image is not built for every architecture that GPU nodes can
 * have.
 */
final class ImagePlatforms implements NeedSource {
  @Override
  public void read(ContainerInfo container, Evidence evidence) {
    Set<String> built = container.architectures();
    if (!built.isEmpty() && !built.containsAll(ImageConfig.GPU_ARCHITECTURES)) {
      evidence.add(
          Need.of(
              new CpuArchitectures(built.stream().sorted().toList()),
              new Source(Source.Kind.IMAGE, container.spec().image())));
    }
  }
}
