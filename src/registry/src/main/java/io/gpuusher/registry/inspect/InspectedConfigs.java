package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.ImageConfig;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.ImagePull;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.DoubleConsumer;
import java.util.function.Function;

/**
 * Supplies image configs to a command that inspects images itself. The kernels that an inspection
 * found replace those of the image's label.
 */
public final class InspectedConfigs implements ImageConfigs {
  private final ImageConfigs configs;
  private final Inspector inspector = new Inspector(Inspector.MAX_LAYER_GIB);
  private final Map<ImageRef, ImageConfig> inspected = new ConcurrentHashMap<>();

  public InspectedConfigs(ImageConfigs configs) {
    this.configs = configs;
  }

  /**
   * Inspects each platform of the image whose config has been looked up. Throws {@link BadInput} if
   * a platform cannot be read.
   */
  public void inspect(
      ImageRef image, Function<ImageRef, ImagePull> pulls, DoubleConsumer progress) {
    Optional<ImageConfig> known = configs.known(image);
    if (known.isEmpty()) {
      return;
    }
    ImageConfig config = known.get();
    try (ImagePull pull = pulls.apply(image)) {
      for (String architecture : known.get().envByArchitecture().keySet()) {
        Inspector.Result result =
            inspector.inspect(pull, new ImageSelector(architecture, ""), progress);
        config = config.withKernels(architecture, result.inspection().result());
      }
    }
    inspected.put(image, config);
  }

  @Override
  public Optional<ImageConfig> known(ImageRef image) {
    return Optional.ofNullable(inspected.get(image)).or(() -> configs.known(image));
  }

  @Override
  public String whyUnknown(ImageRef image) {
    return configs.whyUnknown(image);
  }
}
