package io.gpuusher.controllers.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.controllers.MockCluster;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.gpu.cuda.Truth;
import io.gpuusher.core.learning.FailureSettings;
import io.gpuusher.core.learning.FailureSettings.Action;
import io.gpuusher.core.learning.RepushedImages;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Runs the controller's rounds by hand, over the real watch and a mock API server. */
class FailureControllerTest {
  private static final String KERNEL = "CUDA error: no kernel image is available";

  @AutoClose private final MockCluster cluster = new MockCluster();
  private final MockApiServer server = cluster.server;

  @Test
  void twoReplicasStoreOneLessonAndPostOneEventWithoutTheLogsText() {
    server.intercept(
        it -> it.path().endsWith("/log") ? new Reply(200, "token=secret\n" + KERNEL) : null);
    FailureController other = controller(Action.AVOID, true);
    FailureController controller = start(Action.AVOID, true);
    crash("team", "a", "");

    controller.round();
    other.round();

    assertThat(stored()).extracting(it -> it.cause().name()).containsExactly("no-kernel-image");
    assertThat(cluster.events())
        .singleElement()
        .asString()
        .startsWith("a: GpuFailure")
        .contains("keep off Tesla-T4");
    assertThat(server.list("leases") + " " + cluster.events()).doesNotContain("secret");
    awaitLessons(1);
  }

  @Test
  void keepsAFailureUntilTheStoreAnswersAgain() {
    FailureController controller = start(Action.AVOID, false);
    crash("team", "a", KERNEL);
    refuseWritesToTheStore(429);

    assertThatThrownBy(controller::round).isInstanceOf(KubernetesClientException.class);
    assertThat(cluster.events()).isEmpty();

    server.intercept(request -> null);
    controller.round();

    assertThat(stored()).hasSize(1);
    assertThat(cluster.events()).hasSize(1);
  }

  @Test
  void withoutTheRightToTheStoreLessonsStayInMemoryUntilItIsBack() {
    FailureController controller = start(Action.MOVE, false);
    refuseWritesToTheStore(403);
    crash("team", "a", KERNEL);
    controller.round();
    awaitLessons(1);
    crash("other", "b", KERNEL);
    controller.round();
    awaitLessons(2);

    assertThat(durable()).isZero();
    assertThat(server.list("leases")).isEmpty();
    assertThat(server.requests("POST", "/eviction")).isEmpty();

    server.intercept(request -> null);
    cluster.advance(Duration.ofSeconds(11));
    controller.round();

    assertThat(stored()).hasSize(2);
    assertThat(durable()).isOne();
  }

  @Test
  void aStoreOfALaterReleaseIsLeftAlone() {
    JsonNode later =
        server.put(
            "leases",
            "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: usher, name: %s, annotations: {%s: '{\"version\": 99}'}}}"
                .formatted(LessonsJson.LEASE, LessonsJson.ANNOTATION));
    FailureController controller = start(Action.AVOID, false);
    crash("team", "a", KERNEL);

    controller.round();

    awaitLessons(1);
    assertThat(server.list("leases")).containsExactly(later);
    assertThat(durable()).isZero();

    server.delete("leases", later);
    await().until(() -> cluster.fleet().cluster().lessons().problem().isEmpty());
    controller.round();

    assertThat(durable()).isOne();
  }

  @Test
  void aThousandCrashesCostFewRequestsAndHoldUpNoOtherNamespace() {
    FailureController controller = start(Action.AVOID, true);
    IntStream.range(0, 1000).forEach(it -> putCrashed("team", "many-" + it, KERNEL));
    crash("other", "theirs", KERNEL);

    controller.round();

    assertThat(stored()).extracting(Lesson::namespace).containsExactlyInAnyOrder("team", "other");
    awaitLessons(2);
    List<JsonNode> store = server.list("leases");

    controller.round();
    controller.round();

    assertThat(cluster.events()).hasSizeBetween(20, 30);
    assertThat(server.requests("GET", "/log")).as("five of the many, and theirs").hasSize(6);
    assertThat(server.list("leases")).isEqualTo(store);
  }

  @Test
  void reportOnlyTellsAndReadsNoLogIfToldNotTo() {
    FailureController controller = start(Action.REPORT, false);
    crash("team", "a", KERNEL);

    controller.round();

    assertThat(cluster.events())
        .singleElement()
        .asString()
        .contains("GpuFailure")
        .doesNotContain("keep off");
    assertThat(server.requests("GET", "/log")).isEmpty();
  }

  @Test
  void moveEvictsOnePodForALessonOnceTheBudgetAllows() {
    FailureController controller = start(Action.MOVE, false);
    server.intercept(it -> it.path().endsWith("/eviction") ? Reply.error(429) : null);
    crash("team", "first", KERNEL);
    controller.round();
    awaitLessons(1);
    crash("team", "second", KERNEL);
    controller.round();

    assertThat(server.requests("POST", "/eviction"))
        .isNotEmpty()
        .allMatch(it -> it.body().contains("dryRun"));
    assertThat(stored()).noneMatch(Lesson::moved);

    server.intercept(request -> null);
    for (int round = 0; round < 2; round++) {
      await().until(() -> cluster.fleet().cluster().lessons().all().equals(stored()));
      cluster.advance(Duration.ofSeconds(11));
      controller.round();
    }

    assertThat(server.requests("POST", "/eviction"))
        .filteredOn(it -> !it.body().contains("dryRun"))
        .hasSize(1);
    assertThat(stored()).singleElement().matches(Lesson::moved);
  }

  private FailureController controller(Action action, boolean readLogs) {
    var settings = new FailureSettings(action, readLogs, Duration.ofDays(30));
    RepushedImages.Tags noRegistry = (tag, failed, maxAge, fleet) -> Truth.UNKNOWN;
    return new FailureController(
        settings, false, cluster.store, noRegistry, cluster.watch, cluster.meters, cluster::now);
  }

  private FailureController start(Action action, boolean readLogs) {
    FailureController controller = controller(action, readLogs);
    cluster.start();
    return controller;
  }

  private void crash(String namespace, String name, String message) {
    putCrashed(namespace, name, message);
    cluster.syncPods();
  }

  private void putCrashed(String namespace, String name, String message) {
    server.put(
        "pods",
        PodYaml.pod(name)
            .in(namespace)
            .ownedBy("ReplicaSet", "app")
            .on("t4")
            .crashed(cluster.now(), message)
            .yaml());
  }

  private void refuseWritesToTheStore(int status) {
    server.intercept(
        it ->
            it.path().contains("/leases") && !it.method().equals("GET")
                ? Reply.error(status)
                : null);
  }

  private List<Lesson> stored() {
    return cluster.store.read();
  }

  private void awaitLessons(int count) {
    await().until(() -> cluster.fleet().cluster().lessons().all().size() == count);
  }

  private double durable() {
    return cluster.meters.get("usher.failures.durable").gauge().value();
  }
}
