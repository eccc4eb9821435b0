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
 * Starts the service's look-ups for a pod: its images, and its models. As a listener, it starts
 * those of a waiting pod that slipped past the webhook.
 *
 * @param resolver one that knows what {@code images} has read
 */
public record PodLookups(
    ImageCache images, GpuArchitectures architectures, ModelCache models, NeedsResolver resolver)
    implements FleetListener {
  /** Never blocks. Images and models together get one {@link Lookups#PATIENCE}. */
  public CompletableFuture<Void> lookUp(Pod pod, Fleet fleet) {
    CompletableFuture<Void> imagesRead =
        images.lookUp(NeedsResolver.imagesOf(pod), architectures.of(pod, fleet));
    if (!models.isOn()) {
      return imagesRead;
    }
    // At once, so that a slow registry does not use up the hub's time; and again after the images,
    // whose entrypoints may tell of more models.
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
