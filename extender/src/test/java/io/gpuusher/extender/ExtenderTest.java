package io.gpuusher.extender;

import static io.gpuusher.core.Fixtures.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Nomination;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.format.json.Json;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.Listener;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Vertx;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ExtenderTest {
  private static final String BF16 = pod("{\"gpu-usher.io/features\":\"bf16\"}", "nvidia.com/gpu");
  private static final String PLAIN = pod("{}", "nvidia.com/gpu");
  private static final String CPU_ONLY = pod("{\"gpu-usher.io/features\":\"bf16\"}", "cpu");
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final Vertx vertx = Vertx.vertx();
  private final MeterRegistry meters = new SimpleMeterRegistry();
  private final List<Pod> retried = new CopyOnWriteArrayList<>();
  private volatile Fleet fleet =
      Fixtures.fleet(
          List.of(
              node("a100").a100().build(), node("t4-a").t4().build(), node("t4-b").t4().build()));
  private int port;

  private static String pod(String annotations, String resource) {
    return """
        {"metadata":{"name":"p","namespace":"default","uid":"uid-p","annotations":%s},\
        "spec":{"containers":[{"name":"c","image":"app","resources":{"limits":{"%s":"1"}}}]}}"""
        .formatted(annotations, resource);
  }

  private static String names(String pod, String... names) {
    return "{\"Pod\":%s,\"Nodes\":null,\"NodeNames\":[\"%s\"]}"
        .formatted(pod, String.join("\",\"", names));
  }

  private static String whole(String pod, String... nodes) {
    return "{\"Pod\":%s,\"Nodes\":{\"metadata\":{},\"items\":[%s]},\"NodeNames\":null}"
        .formatted(pod, String.join(",", nodes));
  }

  @BeforeEach
  void start() {
    var extender =
        new Extender(
            () -> Optional.ofNullable(fleet),
            Decoders.defaults(),
            new Placement(PlacementSettings.DEFAULT, Instant::now),
            new PodStatusWriter() {
              @Override
              public void requestRetry(Pod pod) {
                retried.add(pod);
              }

              @Override
              public void nominate(Nomination nomination) {
                throw new AssertionError("a cluster this small needs none");
              }
            },
            meters);
    port =
        Listener.start(
                vertx,
                "extender",
                new Endpoint("127.0.0.1", 0),
                null,
                1,
                () -> extender.routes(vertx))
            .await()
            .port();
  }

  @AfterEach
  void stop() {
    vertx.close().await();
  }

  private HttpResponse<String> post(String verb, String body) throws Exception {
    return CLIENT.send(
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/" + verb))
            .timeout(Duration.ofSeconds(30))
            .POST(HttpRequest.BodyPublishers.ofString(body))
            .build(),
        HttpResponse.BodyHandlers.ofString());
  }

  private JsonNode call(String verb, String body) throws Exception {
    HttpResponse<String> response = post(verb, body);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
    return Json.MAPPER.readTree(response.body());
  }

  @Test
  void refusesNodesAlikeInTheSameWords() throws Exception {
    JsonNode reply = call("filter", names(BF16, "t4-a", "a100", "t4-b", "new"));

    JsonNode refused = reply.get("FailedAndUnresolvableNodes");
    assertThat(reply.get("NodeNames")).hasToString("[\"a100\"]");
    assertThat(refused.propertyNames()).containsExactly("t4-a", "t4-b", "new");
    assertThat(refused.get("t4-a").asString())
        .contains("ComputeCapabilityTooLow")
        .isEqualTo(refused.get("t4-b").asString());
    assertThat(refused.get("new").asString()).contains("FactUnknown");
    assertThat(
            meters
                .get("usher.extender.refusals")
                .tag("code", "ComputeCapabilityTooLow")
                .counter()
                .count())
        .isEqualTo(2);
  }

  @Test
  void readsAnySpellingOfTheSameJson() throws Exception {
    String odd =
        "{ \"nodenames\" : [ \"t4-a\" , \"a\\u0031\\u00300\",\"t4-b\" ], \"x\":[1], \"pod\":%s }\n";

    JsonNode reply = call("filter", odd.formatted(BF16));

    assertThat(reply).isEqualTo(call("filter", names(BF16, "t4-a", "a100", "t4-b")));
  }

  @Test
  void returnsWholeNodesAsTheyCameAndReadsThoseItDoesNotKnow() throws Exception {
    String known = "{\"metadata\":{\"name\":\"a100\"},\"future\":[1.50]}";
    String stranger =
        """
        {"metadata":{"name":"new","labels":{"nvidia.com/gpu.compute.major":"9",\
        "nvidia.com/gpu.compute.minor":"0"}},"status":{"allocatable":{"nvidia.com/gpu":"1"}}}""";
    String body = whole(BF16, known, "{\"metadata\":{\"name\":\"t4-a\"}}", stranger);

    assertThat(post("filter", body).body())
        .startsWith("{\"Nodes\":{\"items\":[" + known + "," + stranger + "]}")
        .contains("{\"t4-a\":\"node(s) ComputeCapabilityTooLow");
    assertThat(call("prioritize", body).findValuesAsString("Host"))
        .containsExactly("a100", "t4-a", "new");
  }

  @Test
  void streamsALargeListOfWholeNodesBack() throws Exception {
    String[] nodes =
        IntStream.range(0, 500)
            .mapToObj(
                at ->
                    "{\"metadata\":{\"name\":\"n%d\"},\"x\":\"%s\"}"
                        .formatted(at, "y".repeat(9000)))
            .toArray(String[]::new);

    assertThat(call("filter", whole(PLAIN, nodes)).at("/Nodes/items").valueStream())
        .map(JsonNode::toString)
        .containsExactly(nodes);
    assertThat(post("filter", whole(PLAIN, nodes).substring(0, 2 << 20)).statusCode())
        .isEqualTo(400);
    assertThat(post("preempt", whole(PLAIN, nodes)).statusCode()).isEqualTo(400);
  }

  @Test
  void scoresAsABareListOfIntegers() throws Exception {
    assertThat(post("prioritize", names(PLAIN, "a100", "t4-a", "t4-b")).body())
        .isEqualTo(
            """
            [{"Host":"a100","Score":4},{"Host":"t4-a","Score":10},{"Host":"t4-b","Score":9}]""");
  }

  @Test
  void sendsOnlyTheBestOfManyScores() throws Exception {
    List<Node> nodes =
        IntStream.range(0, 1000)
            .mapToObj(at -> node("gpu-node-" + at).gpus(at == 777 ? 1 : 8).build())
            .toList();
    fleet = Fixtures.fleet(nodes);

    JsonNode scores =
        call("prioritize", names(PLAIN, nodes.stream().map(Node::name).toArray(String[]::new)));

    assertThat(scores).hasSize(33);
    assertThat(scores.valueStream().filter(it -> it.get("Score").asInt() > 4))
        .map(it -> it.get("Host").asString())
        .containsExactly("gpu-node-777");
  }

  @Test
  void leavesAPodWithoutGpusAlone() throws Exception {
    assertThat(call("filter", names(CPU_ONLY, "t4-a", "new")).get("NodeNames")).hasSize(2);
    assertThat(call("prioritize", names(CPU_ONLY, "t4-a", "a100")).findValuesAsString("Score"))
        .containsExactly("0", "0");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "NodeNameToMetaVictims | {\"UID\":\"v\"}",
        "NodeNameToVictims | {\"metadata\":{\"uid\":\"v\"},\"spec\":{}}"
      })
  void preemptDropsUnfitNodesInBothModes(String key, String victim) throws Exception {
    String victims = "{\"Pods\":[" + victim + "],\"NumPDBViolations\":2}";
    String body =
        "{\"Pod\":%s,\"%s\":{\"t4-a\":%s,\"a100\":%s}}".formatted(BF16, key, victims, victims);

    assertThat(call("preempt", body))
        .hasToString(
            """
            {"NodeNameToMetaVictims":{"a100":{"Pods":[{"UID":"v"}],"NumPDBViolations":2}}}""");
  }

  static Stream<Arguments> badBodies() {
    String pod = "{\"Pod\":" + PLAIN;
    return Stream.of(
        argumentSet("empty", "filter", "", "the body is empty"),
        argumentSet("not JSON", "filter", "<html>", "invalid JSON at line 1"),
        argumentSet("cut short", "filter", pod + ",\"NodeNames\":[\"a\"]", "invalid JSON"),
        argumentSet("cut in a name", "filter", pod + ",\"NodeNames\":[\"a", "invalid JSON"),
        argumentSet("stray comma", "filter", pod + ",\"NodeNames\":[\"a\",]}", "invalid JSON"),
        argumentSet("two values", "filter", names(PLAIN, "a") + "{}", "more follows"),
        argumentSet("a list", "prioritize", "[]", "the body: expected an object"),
        argumentSet("no pod", "filter", "{\"NodeNames\":[]}", "Pod: is missing"),
        argumentSet("pod is text", "filter", names("\"p\"", "a"), "Pod: expected an object"),
        argumentSet(
            "containers is text",
            "filter",
            names("{\"spec\":{\"containers\":\"c\"}}", "a"),
            "Pod.spec.containers: expected a list"),
        argumentSet("no nodes", "prioritize", pod + "}", "NodeNames and Nodes"),
        argumentSet(
            "names is text", "filter", pod + ",\"NodeNames\":\"a\"}", "NodeNames: expected"),
        argumentSet("a number", "filter", pod + ",\"NodeNames\":[\"a\",1]}", "NodeNames[1]"),
        argumentSet("nameless", "filter", whole(PLAIN, "{}"), "Nodes.items[0].metadata.name"),
        argumentSet("no victims", "preempt", pod + "}", "NodeNameToMetaVictims"),
        argumentSet(
            "a victim without UID",
            "preempt",
            pod + ",\"NodeNameToMetaVictims\":{\"n\":{\"Pods\":[{}]}}}",
            "NodeNameToMetaVictims.n.Pods[0].UID: is missing"));
  }

  @ParameterizedTest
  @MethodSource("badBodies")
  void aBadBodyGetsItsCauseAndTheNextCallWorks(String verb, String body, String cause)
      throws Exception {
    HttpResponse<String> response = post(verb, body);

    assertThat(response.statusCode()).isEqualTo(400);
    assertThat(response.body()).contains(cause);
    assertThat(meters.get("usher.extender.errors").counter().count()).isOne();
    assertThat(call("filter", names(PLAIN, "a100")).get("NodeNames")).hasSize(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"filter", "prioritize", "preempt"})
  void isUnavailableUntilTheFirstSnapshot(String verb) throws Exception {
    fleet = null;

    assertThat(post(verb, names(PLAIN, "a100")).statusCode()).isEqualTo(503);
  }

  @Test
  void asksForARetryOnceARefusedNodeFits() throws Exception {
    assertThat(call("filter", names(BF16, "new")).get("NodeNames")).isEmpty();

    fleet = Fixtures.fleet(List.of(node("new").a100().build()), Fixtures.pod("p").tracked());

    await().until(() -> retried.stream().map(Pod::key).toList(), List.of("default/p")::equals);
  }
}
