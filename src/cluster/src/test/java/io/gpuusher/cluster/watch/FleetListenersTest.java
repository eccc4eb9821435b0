package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetListener;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Checks which calls a fleet listener gets from the watch, and in which order. */
class FleetListenersTest {
  private static final String POD =
      "{metadata: {namespace: team, name: %s}, spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: %d}}}]}}";
  private static final String NODE =
      "{metadata: {name: n}, status: {allocatable: {nvidia.com/gpu: %d}}}";

  @AutoClose private final MockApiServer server = new MockApiServer();
  private final ClusterWatch watch =
      new ClusterWatch(server.client, Decoders.defaults(), "usher", "", Clock.systemUTC());
  private final List<String> heard = new CopyOnWriteArrayList<>();

  @AfterEach
  void stop() {
    watch.close();
  }

  @Test
  void theFirstListsAreOneSnapshotAndLaterChangesComeInOrder() {
    JsonNode old = server.put("pods", POD.formatted("old", 1));
    start();

    server.put("pods", POD.formatted("cpu-only", 0));
    server.put("pods", POD.formatted("new", 1));
    server.delete("pods", old);

    await().until(() -> heard.size() >= 5);
    assertThat(heard)
        .containsExactly(
            "listed PODS",
            "listed NODES",
            "synced with 1",
            "changed new, in snapshot: true",
            "deleted old, in snapshot: false");
  }

  @Test
  void aNodeComesAndGoesWithItsGpusThoughAnotherListenerThrows() {
    watch.addListener(
        new FleetListener() {
          @Override
          public void nodeChanged(Node before, Node after, Fleet fleet) {
            throw new IllegalStateException("a bug in one listener");
          }
        });
    start();
    heard.clear();

    Stream.of(0, 4, 8, 0).forEach(gpus -> server.put("nodes", NODE.formatted(gpus)));

    await().until(() -> heard.size() >= 3);
    assertThat(heard).containsExactly("node came", "node changed", "node went");
  }

  @ParameterizedTest
  @CsvSource({"403, true", "401, false", "500, false"})
  void aFailureSaysByItsStatusWhetherARightIsMissing(int status, boolean forbidden) {
    server.intercept(request -> request.path().endsWith("/nodes") ? Reply.error(status) : null);

    var unused = watch.start();

    await().until(() -> watch.failure().isPresent());
    assertThat(watch.failure())
        .contains(new ResourceInformer.Failure("cannot watch nodes: error " + status, forbidden));
    assertThat(watch.current()).isEmpty();
  }

  private void start() {
    watch.addListener(
        new FleetListener() {
          @Override
          public void listed(Watched what, String resourceVersion, Fleet fleet) {
            heard.add("listed " + what);
          }

          @Override
          public void synced(Fleet fleet) {
            heard.add("synced with " + fleet.pods().size());
          }

          @Override
          public void podChanged(TrackedPod before, TrackedPod after, Fleet fleet) {
            heard.add("changed " + describe(after, fleet));
          }

          @Override
          public void podDeleted(TrackedPod last, boolean finalStateUnknown, Fleet fleet) {
            heard.add("deleted " + describe(last, fleet));
          }

          @Override
          public void nodeChanged(Node before, Node after, Fleet fleet) {
            heard.add(before == null ? "node came" : after == null ? "node went" : "node changed");
          }
        });
    watch.start().orTimeout(30, TimeUnit.SECONDS).join();
  }

  private static String describe(TrackedPod pod, Fleet fleet) {
    return pod.pod().name() + ", in snapshot: " + fleet.pod(pod.uid()).isPresent();
  }
}
