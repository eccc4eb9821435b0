package io.gpuusher.app.serve;

import static io.gpuusher.core.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.webhook.Reviewer;
import io.vertx.core.Vertx;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WarmUpClusterTest {
  @Test
  void admitsNominatesAndBindsItsPods() {
    var builder = new FleetBuilder(Catalogue.BUILT_IN);
    IntStream.range(0, 30).forEach(at -> builder.putNode(node("n" + at).a100().gpus(8).build()));
    Fleet cluster = builder.snapshot();
    Decoders decoders = Decoders.defaults();
    var admitted = new AtomicInteger();
    var reviewer =
        new Reviewer(
            decoders.pods(),
            (pod, fleet) -> {
              admitted.incrementAndGet();
              return new Decision.Denied(List.of("any answer will do"));
            },
            pod -> false,
            () -> Optional.of(cluster),
            (pod, fleet) -> CompletableFuture.completedFuture(null),
            (namespace, question) -> CompletableFuture.completedFuture(""));

    Vertx vertx = Runtimes.small();
    try {
      var madeUp =
          new WarmUpCluster(vertx, cluster, decoders, reviewer, PlacementSettings.DEFAULT, null);
      IntStream.range(0, 70).forEach(madeUp::schedule);

      assertThat(admitted).hasValue(70);
      assertThat(madeUp.fleet().pods())
          .map(TrackedPod::pod)
          .filteredOn(Pod::isBound)
          .hasSize(20)
          .filteredOn(pod -> pod.spec().nodeName().equals(pod.status().nominatedNode()))
          .hasSizeGreaterThan(10);
    } finally {
      vertx.close();
    }
  }
}
