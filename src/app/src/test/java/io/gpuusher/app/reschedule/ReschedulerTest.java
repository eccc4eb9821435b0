package io.gpuusher.app.reschedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.client.MockApiServer;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.JsonNode;

class ReschedulerTest {
  private static final String POD =
      """
      metadata: {namespace: team, name: %s%s}
      spec: {schedulerName: gpu-usher, fieldOfALaterKubernetes: 1, tolerations: [%s]}
      """;
  private static final String OWNED =
      ", ownerReferences: [{apiVersion: batch/v1, kind: Job, name: job, uid: job, controller: true}]";

  @AutoClose private final MockApiServer server = new MockApiServer();
  private final Rescheduler rescheduler = new Rescheduler(server.client, "gpu-usher");

  @Test
  void aCopyKeepsUnknownFieldsAndGoesToTheDefaultScheduler() throws Exception {
    JsonNode pod = server.put("pods", POD.formatted("a", "", ""));

    apply(pod, Step.Action.COPY);

    JsonNode copy = server.list("pods").get(0);
    assertThat(copy.at("/metadata/uid")).isNotEqualTo(pod.at("/metadata/uid"));
    assertThat(copy.at("/spec/schedulerName").asString()).isEqualTo("default-scheduler");
    assertThat(copy.path("spec").has("fieldOfALaterKubernetes")).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"COPY", "REPLACE", "DELETE"})
  void aPodThatChangedSinceItWasListedIsLeftAlone(Step.Action action) throws Exception {
    JsonNode listed = server.put("pods", POD.formatted("a", "", ""));
    JsonNode changed = server.put("pods", POD.formatted("a", "", "{key: new}"));

    apply(listed, action);

    assertThat(server.list("pods")).containsExactly(changed);
  }

  @Test
  void theCopyStaysInAFileIfTheDeletionMayHaveHappened() throws IOException {
    JsonNode pod = server.put("pods", POD.formatted("a", "", ""));
    server.intercept(request -> Reply.error(504));

    Throwable failure = Assertions.catchThrowable(() -> apply(pod, Step.Action.COPY));

    assertThat(failure).hasMessageContaining("kubectl create -f ");
    Path file = Path.of(failure.getMessage().replaceFirst(".* -f ", ""));
    assertThat(file).content().contains("fieldOfALaterKubernetes");
    Files.delete(file);
  }

  @Test
  void aJobDoesNotCountThePodAndItsSuccessorGetsTheTolerations() throws Exception {
    JsonNode neighbour = server.put("pods", POD.formatted("neighbour", OWNED, ""));
    String tracked = OWNED + ", finalizers: [" + WaitingPod.JOB_TRACKING + "]";

    apply(server.put("pods", POD.formatted("old", tracked, "{key: gpu}")), Step.Action.REPLACE);
    server.put("pods", POD.formatted("new", OWNED, ""));
    rescheduler.finish();

    assertThat(server.requests("PATCH", "/old"))
        .singleElement()
        .matches(it -> it.body().contains("\"finalizers\":[]"));
    assertThat(server.list("pods")).hasSize(2).startsWith(neighbour);
    assertThat(server.list("pods").get(1).at("/spec/tolerations/0/key").asString())
        .isEqualTo("gpu");
  }

  private void apply(JsonNode pod, Step.Action action) throws IOException, InterruptedException {
    rescheduler.apply(new Step(new WaitingPod(pod), action, ""));
  }
}
