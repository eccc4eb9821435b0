package io.gpuusher.e2e.failures;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.admission.Mutation;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.NeedsPrograms;
import io.gpuusher.sandbox.NeedsRealNode;
import io.gpuusher.sandbox.NodeImage;
import io.gpuusher.sandbox.RealNode;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Two nodes with a real kubelet and containerd. Only their GPUs are made up. */
@NeedsRealNode
@NeedsPrograms({"python3", "ldd", "cc"})
class RealKubeletIT {
  private static final String DEPLOYMENTS = "/apis/apps/v1/namespaces/default/deployments";
  private static final String JOBS = "/apis/batch/v1/namespaces/default/jobs";
  private static final String FAILURES = "/api/v1/events?fieldSelector=reason=GpuFailure";

  private static final String FAILS_ON_THE_T4 =
      """
      if [ $NODE = t4 ]; then
        echo 'RuntimeError: CUDA error: no kernel image is available for execution on the device' >&2
        exit 1
      fi
      exec busybox sleep 1d""";

  private static final String FAILS_WITHOUT_THE_DRIVER =
      """
      if [ $DRIVER != loaded ]; then
        echo 'ImportError: libcuda.so.1: cannot open shared object file' >&2
        exit 1
      fi""";

  private static Sandbox sandbox;
  private static Stage stage;
  private static Api api;
  private static RealNode t4;

  @BeforeAll
  static void start() throws IOException {
    sandbox = new Sandbox();
    stage = new Stage(sandbox, "", RealNode.apiServerFlags(sandbox));
    api = stage.api();
    EventPolicy.install(stage);
    stage.plane().startControllers("deployment", "replicaset", "job");
    stage.startUsher();
    List<NodeImage> images = ProbeImages.build(sandbox.newFolder("images"));
    t4 = startNode(NodeJson.t4("t4", 2), images);
    startNode(NodeJson.a100("a100", 2), images).setHandlers("nvidia");
    stage.settleNodes();
  }

  @AfterAll
  static void stop() {
    sandbox.close();
  }

  @AfterEach
  void clear() {
    List.of(
            JOBS,
            DEPLOYMENTS,
            DEPLOYMENTS.replace("deployments", "replicasets"),
            Api.PODS,
            Api.RUNTIME_CLASSES)
        .forEach(api::delete);
  }

  @Test
  void theSuccessorOfACrashedPodGoesToAnotherKindOfGpu() {
    ObjectNode template = busybox("").args("busybox", "sh", "-c", FAILS_ON_THE_T4).json();
    template
        .withArray("/spec/containers/0/env")
        .add(Api.yaml("{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}"));
    template.withObject("/metadata").putObject("labels").put("app", "app");
    template
        .withObject("/spec")
        .set(
            "affinity",
            Api.yaml(
                """
                nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [
                  {weight: 100, preference: {matchFields: [{key: metadata.name, operator: In, values: [t4]}]}}]}"""));
    ObjectNode deployment =
        Api.yaml("{metadata: {name: app}, spec: {selector: {matchLabels: {app: app}}}}");
    deployment.withObject("/spec").set("template", template.remove(List.of("apiVersion", "kind")));
    api.create(DEPLOYMENTS, deployment);

    JsonNode event = failure("no-kernel-image");
    String pod = Api.PODS + "/" + event.at("/involvedObject/name").asString();
    Instant crashed =
        api.get(pod).findValuesAsString("finishedAt").stream()
            .map(Instant::parse)
            .sorted()
            .findFirst()
            .orElseThrow();
    assertThat(Instant.parse(event.at("/metadata/creationTimestamp").asString()))
        .isBefore(crashed.plusSeconds(10));
    assertThat(event.path("message").asString()).contains("blame: gpu", "keep off Tesla-T4");

    stage.usher().process().stop();
    stage.usher().start();
    api.delete(pod);
    Wait.until(
        "its successor runs", () -> api.list(Api.PODS).stream().anyMatch(RealKubeletIT::runs));
    assertThat(api.list(Api.PODS)).extracting(Stage::nodeOf).containsExactly("a100");
  }

  /** The pod can use one node only, as in a cluster of one GPU. A ConfigMap plays the driver. */
  @Test
  void aJobThatStartedBeforeTheDriverRecoversByItself() {
    String configMaps = "/api/v1/namespaces/default/configmaps";
    api.create(configMaps, Api.yaml("{metadata: {name: boot}, data: {DRIVER: loading}}"));
    ObjectNode template =
        busybox("")
            .args("busybox", "sh", "-c", FAILS_WITHOUT_THE_DRIVER)
            .spec("{restartPolicy: Never, nodeSelector: {kubernetes.io/hostname: t4}}")
            .json();
    template.withArray("/spec/containers/0/envFrom").add(Api.yaml("configMapRef: {name: boot}"));
    ObjectNode job = Api.yaml("metadata: {name: early}");
    job.withObject("/spec").set("template", template.remove(List.of("apiVersion", "kind")));
    api.create(JOBS, job);

    assertThat(failure("no-libcuda").path("message").asString()).contains("tries the node again");
    api.patch(configMaps + "/boot", "data: {DRIVER: loaded}");

    Wait.until("a retry succeeds", () -> api.get(JOBS + "/early").path("status").has("succeeded"));
    Wait.until(
        "that ends the lesson",
        () -> stage.usher().process().log().contains("a container has run well on the node"));
  }

  @Test
  void aNodeWithoutTheHandlerIsClosedAndAPassingProbeEndsTheLesson() {
    api.create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));
    api.create(Api.NAMESPACES, Api.yaml("metadata: {name: other}"));
    Wait.until(
        "pods get the class",
        () -> stage.dryRun(busybox("stuck")).body().path("spec").has("runtimeClassName"));
    String onT4 = "nodeSelector: {kubernetes.io/hostname: t4}";
    assertThat(stage.place(busybox("stuck").spec(onT4))).isEqualTo("t4");

    assertThat(failure("no-runtime-handler").path("message").asString()).contains("blame: node");
    Wait.until(
        "it is closed", () -> stage.usher().metric("usher_failures_lessons", "cluster") == 1);
    api.delete(Api.PODS + "/stuck");
    // Its author prefers the closed node, so only a refusal sends it elsewhere.
    String prefersT4 =
        "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, preference: {matchFields: [{key: metadata.name, operator: In, values: [t4]}]}}]}}";
    api.create(Api.pods("other"), busybox("theirs").spec(prefersT4).json());
    String theirs = Api.pods("other") + "/theirs";
    Wait.until("the scheduler has tried it", () -> Stage.isDecided(api.get(theirs)));
    assertThat(Stage.nodeOf(api.get(theirs))).isEqualTo("a100");

    Command.Result broken = probe(ProbeImages.WITHOUT_DRIVER);
    assertThat(broken.out())
        .contains(
            "t4 failed in the container runtime",
            "nvidia-ctk runtime configure",
            "a100 failed in the container toolkit: libcuda.so.1: cannot open shared object file");
    assertThat(broken.exitCode()).isEqualTo(1);

    t4.setHandlers("nvidia");
    assertThat(probe(ProbeImages.WITH_DRIVER).orThrow()).contains("t4 passed", "a100 passed");
    Wait.until(
        "the lesson ends", () -> stage.usher().metric("usher_failures_lessons", "cluster") == 0);
    assertThat(api.list(Api.PODS)).isEmpty();
    api.delete(theirs);
  }

  /** The kubelet takes the GPUs from its Node's status, and with no plugin hands out none. */
  private static RealNode startNode(NodeJson described, List<NodeImage> images) {
    String name = described.json().at("/metadata/name").asString();
    var node = new RealNode(sandbox, stage.plane(), name, images);
    api.patch(Api.NODES + "/" + name, "metadata: " + described.json().path("metadata"));
    api.patch(Api.NODES + "/" + name + "/status", "status: {capacity: {nvidia.com/gpu: '2'}}");
    Wait.until(
        "the kubelet offers them",
        () -> api.get(Api.NODES + "/" + name).at("/status/allocatable").has("nvidia.com/gpu"));
    return node;
  }

  @Test
  void theKubeletRunsAPodThatIsMarkedForTheExtender() {
    stage.submit(
        PodJson.of("marked", 0)
            .image(NodeImage.BUSYBOX)
            .args("busybox", "sleep", "1d")
            .limit(Mutation.CLAIMS_MARKER, 0)
            .spec("nodeName: a100"));

    Wait.until("it runs", () -> runs(api.get(Api.PODS + "/marked")));
  }

  private static PodJson busybox(String name) {
    return PodJson.of(name, 1).image(NodeImage.BUSYBOX);
  }

  private static boolean runs(JsonNode pod) {
    return pod.at("/status/containerStatuses/0/state").has("running");
  }

  private static JsonNode failure(String cause) {
    Supplier<Optional<JsonNode>> event =
        () ->
            api.list(FAILURES).stream()
                .filter(it -> it.path("message").asString().contains(cause))
                .findFirst();
    Wait.until("a pod is told of " + cause, () -> event.get().isPresent());
    return event.get().orElseThrow();
  }

  private static Command.Result probe(String image) {
    return stage
        .usher()
        .command("doctor", "--probe", "--probe-image", image, "--probe-timeout", 60)
        .run(Duration.ofMinutes(2));
  }
}
