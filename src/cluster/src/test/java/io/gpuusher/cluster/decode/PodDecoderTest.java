package io.gpuusher.cluster.decode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import java.util.Arrays;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class PodDecoderTest {
  private static final Decoders READERS = Decoders.defaults();

  private static Pod decode(String yaml) {
    return READERS.pods().decode(Documents.parse(yaml).get(0).root());
  }

  private static String asks(String gpus) {
    return "resources: {limits: {nvidia.com/gpu: " + gpus + "}}";
  }

  @ParameterizedTest
  @CsvSource({"1, 4, Deferred, 4000", "8, 4, Deferred, 8000", "8, 4, Infeasible, 4000"})
  void countsAResizeAsTheSchedulerDoes(int wanted, int actual, String reason, long cpuMilli) {
    Pod pod =
        decode(
            """
            spec: {containers: [{name: a, resources: {requests: {cpu: %d}}}]}
            status:
              conditions: [{type: PodResizePending, reason: %s}]
              containerStatuses: [{name: a, resources: {requests: {cpu: %d}}}]
            """
                .formatted(wanted, reason, actual));

    assertThat(pod.spec().cpuMilli()).isEqualTo(cpuMilli);
  }

  @ParameterizedTest(name = "init {0} and app {1} hold {2}")
  @CsvSource({"1 1 1,0,1", "s1,1,2", "s1 2,1,3", "2 s1,1,2", "s1 4 s2,1,5"})
  void countsGpusAsKubernetesDoes(String inits, String app, long total) {
    String list =
        Arrays.stream(inits.split(" ", -1))
            .map(
                init ->
                    init.startsWith("s")
                        ? "{restartPolicy: Always, " + asks(init.substring(1)) + "}"
                        : "{" + asks(init) + "}")
            .collect(joining(","));

    assertThat(
            decode("spec: {initContainers: [" + list + "], containers: [{" + asks(app) + "}]}")
                .demand()
                .total())
        .isEqualTo(total);
  }

  @ParameterizedTest
  @CsvSource({
    "1,1",
    "\"1\",1",
    "1000m,1",
    "1e0,1",
    "1.0,1",
    "+1,1",
    "1k,1000",
    "1Ki,1024",
    "1E3,1000",
    "500m,1",
    "0,0",
    "-1,0"
  })
  void readsEveryFormOfQuantity(String quantity, long gpus) {
    assertThat(decode("spec: {containers: [{" + asks(quantity) + "}]}").demand().total())
        .isEqualTo(gpus);
  }

  @Test
  void addsOverheadToRequestsAndIgnoresOtherDevices() {
    Pod pod =
        decode(
            """
        spec:
          overhead: {cpu: 250m}
          resourceClaims: [{name: gpu}]
          containers:
            - resources: {requests: {cpu: 0.5}, limits: {cpu: 4, memory: 1Gi, amd.com/gpu: 1, nvidia.com/gpumem: 3000}}
        """);

    assertThat(Resources.of(pod.spec())).isEqualTo(new Resources(750, 1L << 30, Map.of()));
  }

  @Test
  void aWrongShapeNamesItsPlace() {
    assertThatThrownBy(() -> decode("spec:\n  containers:\n    - " + asks("many")))
        .hasMessage(
            "line 3: spec.containers[0].resources.limits.nvidia.com/gpu: expected a quantity such as 1, 500m or 16Gi, found \"many\"");
  }

  @Test
  void skippingFieldsChangesNothingThatWeRead() {
    Field whole =
        Documents.parse(
                """
        metadata: {name: p, uid: u, labels: {volumes: x}, managedFields: [{}], deletionTimestamp: "2030-01-01T00:00:30Z", deletionGracePeriodSeconds: 30}
        spec: {volumes: [{name: v}], containers: [{args: [--dtype, bf16], env: [{name: CUDA_VERSION, value: "12.4"}, {name: TOKEN, value: t}], %s}]}
        status: {phase: Failed, containerStatuses: [{state: {terminated: {finishedAt: "2030-01-01T01:00:10+01:00"}}}]}
        """
                    .formatted(asks("1")))
            .get(0)
            .root();

    Pod pod =
        READERS
            .pods()
            .decode(Json.read(whole.node().toString().getBytes(UTF_8), PodDecoder.FIELDS));

    assertThat(pod).isEqualTo(READERS.pods().decode(whole));
    assertThat(pod.spec().containers().get(0).env()).isEqualTo(Map.of("CUDA_VERSION", "12.4"));
    assertThat(pod.status().deletion()).isEqualTo("2030-01-01T00:00:00Z");
    assertThat(pod.status().ended()).isEqualTo("2030-01-01T00:00:10Z");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "nonsense",
        "{}",
        "[{}]",
        "[{\"index\":0},{\"index\":0}]",
        "[{\"index\":-1}]",
        "[{\"index\":0,\"healthy\":\"no\"}]"
      })
  void aBadDeviceReportCostsANodeOnlyThatReport(String report) {
    ObjectNode json = Json.object();
    json.withObject("/metadata")
        .put("name", "n")
        .withObject("/annotations")
        .put(NodeObject.DEVICES_ANNOTATION, report);
    json.withObject("/status/allocatable").put("nvidia.com/gpu", "2");

    Node node = READERS.node(Field.root(json));

    assertThat(node.allocatable().totalGpus()).isEqualTo(2);
    assertThat(node.devices()).isEmpty();
    assertThat(node.findings())
        .singleElement()
        .asString()
        .startsWith("gpu-usher.io/devices is ignored: ");
  }
}
