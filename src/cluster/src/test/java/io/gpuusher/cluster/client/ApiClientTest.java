package io.gpuusher.cluster.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.MockApiServer.Reply;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ApiClientTest {
  @AutoClose private final MockApiServer server = new MockApiServer();
  private final ApiClient api = new ApiClient(server.client);

  @Test
  void listsEveryPageWithOnlyTheWantedFields() {
    for (int i = 0; i < 501; i++) {
      server.put("nodes", "{metadata: {name: n%d}, spec: {unschedulable: true}}".formatted(i));
    }
    List<JsonNode> seen = new ArrayList<>();

    ApiResponse last =
        api.withFields(Fields.of("metadata"))
            .list("/api/v1/nodes", "labelSelector=a%3Db", it -> seen.add(it.node()));

    assertThat(last.isOk()).isTrue();
    assertThat(seen).hasSize(501).doesNotHaveDuplicates().noneMatch(it -> it.has("spec"));
    assertThat(server.requests("GET", "/nodes"))
        .hasSize(2)
        .allMatch(it -> it.query().endsWith("labelSelector=a=b"));
  }

  @ParameterizedTest
  @ValueSource(ints = {403, 404})
  void whatIsForbiddenOrMissingIsEmpty(int status) {
    server.intercept(request -> Reply.error(status));

    assertThat(api.getIfAllowed("/api/v1/nodes/a")).isEmpty();
    assertThat(api.listIfAllowed("/api/v1/nodes", it -> {})).isFalse();
  }

  @Test
  void anyOtherErrorThrowsWithItsStatus() {
    server.intercept(request -> Reply.error(400));

    assertThatThrownBy(() -> api.getIfAllowed("/api/v1/nodes/a"))
        .isInstanceOfSatisfying(
            KubernetesClientException.class, it -> assertThat(it.getCode()).isEqualTo(400))
        .hasMessage("error 400");
  }

  @Test
  void aProxysPageIsNeverTakenForAnObject() {
    server.intercept(request -> new Reply(request.path().endsWith("a") ? 502 : 200, "<html>"));

    assertThat(api.send(ApiRequest.get("/api/v1/nodes/a")).message())
        .isEqualTo("the server answered with status 502");
    assertThatThrownBy(() -> api.getIfAllowed("/api/v1/nodes/b"))
        .isInstanceOf(KubernetesClientException.class);
  }

  @Test
  void aDryRunKeepsALongRefusalWhole() {
    String answer = "line\n".repeat(1000);
    server.intercept(request -> new Reply(400, Json.object().put("message", answer).toString()));

    assertThat(api.dryRun("team", Json.object()).refusal()).isEqualTo(answer);
  }
}
