package io.gpuusher.app.cli;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.decode.Decoders;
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
      String why = watch.failure().orElse("no whole answer in " + LIMIT.toMinutes() + " minutes");
      throw unreadable(client, why + "; " + alternative);
    }
  }

  static BadInput unreadable(KubernetesClient client, String why) {
    return new BadInput("cannot read the cluster at " + client.getMasterUrl() + ": " + why);
  }

  /** Whether {@link #read} failed for lack of a right. */
  public static boolean isForbidden(BadInput failure) {
    return String.valueOf(failure.getMessage()).contains(" is forbidden: User ");
  }
}
