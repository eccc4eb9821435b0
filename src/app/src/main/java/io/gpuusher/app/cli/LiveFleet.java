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

/** One snapshot of the cluster, read through the service's own watch. */
public final class LiveFleet {
  private static final Duration LIMIT = Duration.ofMinutes(5);
  private static final long POLL_MILLIS = 100;

  private LiveFleet() {}

  /** {@code alternative} ends the message of a failure: how to do without a cluster. */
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
      // The watch would try for ever. A command gives up at the first failure.
      for (long waited = 0;
          waited < LIMIT.toMillis() && watch.failure().isEmpty();
          waited += POLL_MILLIS) {
        Optional<Fleet> fleet =
            first
                .thenApply(Optional::of)
                .completeOnTimeout(Optional.empty(), POLL_MILLIS, TimeUnit.MILLISECONDS)
                .join();
        // The service does without an optional kind, but a command would give a wrong answer.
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
