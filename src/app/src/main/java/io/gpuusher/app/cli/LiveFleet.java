package io.gpuusher.app.cli;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.BadInput;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Reads one snapshot of a live cluster for a command, with the same watch code that the service
 * uses.
 */
public final class LiveFleet {
  private static final Duration LIMIT = Duration.ofMinutes(5);
  private static final long POLL_MILLIS = 100;

  private LiveFleet() {}

  /**
   * Returns the snapshot, or throws {@link BadInput}.
   *
   * @param alternative a hint on how to run the command without a cluster, which ends the error
   *     message
   */
  public static Fleet read(
      KubernetesClient client, Settings settings, Decoders readers, String alternative) {
    try (ClusterWatch watch =
        new ClusterWatch(
            client,
            readers,
            settings.namespace(client),
            settings.schedulerLease(),
            Clock.systemUTC())) {
      CompletableFuture<Fleet> first = watch.start();
      // The watch would retry for ever, but a command should give up at the first failure.
      for (long waited = 0;
          waited < LIMIT.toMillis() && watch.failure().isEmpty();
          waited += POLL_MILLIS) {
        Optional<Fleet> fleet =
            first
                .thenApply(Optional::of)
                .completeOnTimeout(Optional.empty(), POLL_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        // The watch also completes when an optional kind has failed. A command must not use that
        // snapshot, because its answer could be wrong.
        if (fleet.isPresent() && watch.failure().isEmpty()) {
          return fleet.get();
        }
      }
      ResourceInformer.Failure failure =
          watch
              .failure()
              .orElse(
                  new ResourceInformer.Failure(
                      "no whole answer in " + LIMIT.toMinutes() + " minutes", false));
      String message = describe(client, failure.message() + "; " + alternative);
      throw failure.forbidden() ? new Forbidden(message) : new BadInput(message);
    }
  }

  static BadInput unreadable(KubernetesClient client, String why) {
    return new BadInput(describe(client, why));
  }

  private static String describe(KubernetesClient client, String why) {
    return "cannot read the cluster at " + client.getMasterUrl() + ": " + why;
  }

  /** The API server answered 403, so the user lacks the right to list some kind of object. */
  public static final class Forbidden extends BadInput {
    private Forbidden(String message) {
      super(message);
    }
  }
}
