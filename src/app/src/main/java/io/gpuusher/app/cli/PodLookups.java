package io.gpuusher.app.cli;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.registry.hub.ModelCache;
import io.gpuusher.registry.image.GpuArchitectures;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.lookup.Lookups;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Starts the service's registry and model hub look-ups for a pod. The webhook calls it during
 * admission. It also listens to the fleet, to start look-ups for pending pods that the webhook did
 * not mutate.
 *
 * @param resolver a resolver that reads image configs from {@code images}
 */
public record PodLookups(
    ImageCache images, GpuArchitectures architectures, ModelCache models, NeedsResolver resolver)
    implements FleetListener {
  /**
   * Starts the look-ups without blocking. The future completes when they end, or after {@link
   * Lookups#PATIENCE} for images and models together.
   */
  public CompletableFuture<Void> lookUp(Pod pod, Fleet fleet) {
    CompletableFuture<Void> imagesRead =
        images.lookUp(NeedsResolver.imagesOf(pod), architectures.of(pod, fleet));
    if (!models.isOn()) {
      return imagesRead;
    }
    // Models are looked up at once, so that a slow registry does not use up the hub's time. They
    // are looked up again after the images, because an image's entrypoint may name more models.
    if (!imagesRead.isDone()) {
      var unused = models.lookUp(resolver.modelsOf(pod));
    }
    return imagesRead
        .thenCompose(read -> models.lookUp(resolver.modelsOf(pod)))
        .completeOnTimeout(null, Lookups.PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public void synced(Fleet fleet) {
    fleet.waiting().forEach(pod -> podChanged(null, pod, fleet));
  }

  @Override
  public void podChanged(@Nullable TrackedPod before, TrackedPod after, Fleet fleet) {
    if (before == null && !after.mutated() && after.pod().isWaiting()) {
      var unused = lookUp(after.pod(), fleet);
    }
  }
}
