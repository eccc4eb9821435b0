package io.gpuusher.controllers.failure;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.learning.RepushedImages;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.image.GpuArchitectures;
import io.gpuusher.registry.image.ImageCache;
import java.time.Duration;

/** Lets {@link FailureController} ask the registries whether a failed image's tag has moved. */
public final class RegistryTags implements RepushedImages.Tags {
  private final ImageCache images;
  private final GpuArchitectures architectures = new GpuArchitectures();

  public RegistryTags(ImageCache images) {
    this.images = images;
  }

  @Override
  public Truth hasMoved(ImageRef tag, Lesson.Witness failed, Duration maxAge, Fleet fleet) {
    return images.hasMoved(
        tag, failed.imageId(), failed.time(), maxAge, architectures.ofAnyPod(fleet));
  }
}
