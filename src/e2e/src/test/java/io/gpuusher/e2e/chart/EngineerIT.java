package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.explain.ExplainService;
import io.gpuusher.insight.manifest.Manifest;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Sandbox;
import io.gpuusher.sandbox.Tool;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Follows the manual's two guides on a real control plane. An administrator first installs the
 * chart through {@link Rollout}, and an engineer with rights to one namespace then works beside it.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class EngineerIT {
  private static final String VALUES =
      """
      runtimeClass: {create: true}
      webhook: {objectSelector: {matchExpressions: [{key: usher, operator: NotIn, values: [skip]}]}}
      """;

  /** Adds an image rule after the one in the rollout's values file. */
  private static final String SECOND_RULE =
      "config.images.rules[1].match=*/ours:*,config.images.rules[1].needs.features=fp8";

  private static final String DEPLOYMENT =
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: chat}
      spec:
        replicas: 1
        selector: {matchLabels: {app: chat}}
        template:
          metadata: {labels: {app: chat}, annotations: {}}
          spec:
            containers:
              - name: vllm
                image: vllm/vllm-openai:v0.8.5
                args: [--model, meta-llama/Llama-3.1-70B-Instruct, --tensor-parallel-size, "%1$d"]
                resources: {limits: {nvidia.com/gpu: %1$d}}
      """;
  private static final String JOB =
      """
      apiVersion: batch/v1
      kind: Job
      metadata: {name: %s, labels: {%s}}
      spec:
        parallelism: 3
        template:
          metadata: {annotations: {gpu-usher.io/features: bf16}}
          spec:
            restartPolicy: Never
            tolerations: [{key: own, operator: Exists}]
            containers: [{name: c, image: app, resources: {limits: {nvidia.com/gpu: 2}}}]
      """;

  private static Release release;
  private static Replica replica;
  private static Path engineer;
  private static Path file;
  private static KueueStandIn kueue;

  @BeforeAll
  static void install() {
    release =
        new Release(
            new Sandbox(),
            "--feature-gates=MutatingAdmissionPolicy=true",
            "--runtime-config=admissionregistration.k8s.io/v1beta1=true");
    kueue = new KueueStandIn(release.api);
    replica = new Rollout(release, VALUES, "--set", SECOND_RULE).follow();
    // Most clusters lack this kind, so the webhook must do without it. A later upgrade restores it.
    release.api.delete(
        "/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicybindings/gpu-usher-reapply");
    release.sandbox.start(
        "controllers",
        Tool.KUBE_CONTROLLER_MANAGER.command(
            "--kubeconfig=" + release.plane.kubeconfig(),
            "--controllers=deployment,replicaset",
            "--leader-elect=false",
            "--secure-port=0"));
    release.api.createAll(
        Api.NODES, List.of(NodeJson.t4("t4", 4).json(), NodeJson.a100("a100", 4).json()));
    release.api.create(Api.NAMESPACES, Api.yaml("metadata: {name: ml}"));
    release.api.create(
        Api.NAMESPACES + "/ml/serviceaccounts", Api.yaml("metadata: {name: engineer}"));
    String rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/ml/";
    release.api.create(
        rbac + "roles",
        Api.yaml(
            "{metadata: {name: all}, rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]}"));
    release.api.create(
        rbac + "rolebindings",
        Api.yaml(
            "{metadata: {name: all}, roleRef: {kind: Role, name: all}, subjects: [{kind: ServiceAccount, name: engineer}]}"));
    engineer =
        release.plane.kubeconfig(
            release
                .api
                .create(Api.NAMESPACES + "/ml/serviceaccounts/engineer/token", Api.yaml("spec: {}"))
                .at("/status/token")
                .asString());
    file = release.sandbox.newFolder("work").resolve("work.yaml");
    await().atMost(Chart.LIMIT).until(() -> Metrics.sum(replica, "usher_gpus") == 8);
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  private static Command.Result apply(String manifest, Object... flags) {
    return release
        .plane
        .kubectl("apply", "-n", "ml", "-f", Chart.write(file, manifest))
        .with(flags)
        .env("KUBECONFIG", engineer)
        .run(Chart.LIMIT);
  }

  private static Command.Result kubectl(List<String> arguments) {
    return release.plane.kubectl().withAll(arguments).env("KUBECONFIG", engineer).run(Chart.LIMIT);
  }

  private static Command.Result usher(Path kubeconfig, Object... arguments) {
    return ShippedJar.command()
        .with(arguments)
        .with("--no-lookups", "--kubeconfig", kubeconfig)
        .env("KUBECONFIG", "absent")
        .run(Chart.LIMIT);
  }

  private static List<String> warnings(String manifest) {
    JsonNode object = Api.yaml(manifest);
    String path =
        "/apis/%s/namespaces/ml/%ss?dryRun=All"
            .formatted(
                object.path("apiVersion").asString(),
                object.path("kind").asString().toLowerCase(Locale.ROOT));
    Api.Answer answer = release.api.send("POST", path, object);
    answer.orThrow();
    return answer.warnings();
  }

  @Test
  @Order(2)
  void everyKindIsWarnedOfAndNoneDenied() {
    String fine = DEPLOYMENT.formatted(4);
    String unfit = DEPLOYMENT.formatted(1);
    ObjectNode cron =
        Api.yaml(
            "{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {schedule: '@monthly'}}");
    cron.withObject("/spec/jobTemplate").set("spec", Api.yaml(JOB.formatted("j", "")).get("spec"));

    assertThat(warnings(fine)).isEmpty();
    assertThat(
            warnings(fine.replace("annotations: {}", "annotations: {gpu-usher.io/features: bf61}")))
        .singleElement()
        .asString()
        .contains("Deployment chat: its pods will be denied", "did you mean bf16?");
    assertThat(
            warnings(
                fine.replace("annotations: {}", "annotations: {gpuusher.io/min-cuda: '12.4'}")))
        .singleElement()
        .asString()
        .contains("ours start with gpu-usher.io/");
    assertThat(
            release
                .dryRun("ml", PodJson.of("p", 1).annotation("gpuusher.io/min-cuda", "12.4"))
                .warnings())
        .singleElement()
        .asString()
        .contains("ours start with gpu-usher.io/");
    assertThat(warnings(cron.toString()).toString())
        .containsSubsequence(
            "CronJob c: fits only in part", "2 of 3 pods", "Fix: ", "ComputeCapabilityTooLow");
    for (String kind : List.of("StatefulSet", "DaemonSet")) {
      assertThat(warnings(unfit.replace("Deployment", kind).replace("replicas: 1", "")).toString())
          .contains(kind + " chat: ", "GpuMemoryTooSmall");
    }
    assertThat(warnings(unfit.replace("{labels: {", "{labels: {usher: skip, "))).isEmpty();
  }

  @Test
  @Order(2)
  void aJobOfKueueGetsItsAffinityAndCanBeAppliedAgain() {
    String queued = JOB.formatted("queued", "kueue.x-k8s.io/queue-name: q");
    String path = "/apis/batch/v1/namespaces/ml/jobs/";
    apply(JOB.formatted("plain", "") + "---\n" + queued).orThrow();
    JsonNode template = release.api.get(path + "queued").at("/spec/template");

    assertThat(template.at("/spec/affinity").toString()).contains("nvidia.com/gpu.compute.major");
    assertThat(template.at("/spec/tolerations").findValuesAsString("key"))
        .contains("own", "nvidia.com/gpu");
    assertThat(template.toString()).doesNotContain("runtimeClassName", "status.gpu-usher.io");
    assertThat(release.api.get(path + "plain").at("/spec/template").toString())
        .doesNotContain("affinity");

    apply(queued).orThrow();
    assertThat(release.api.get(path + "queued").at("/spec/template")).isEqualTo(template);
  }

  @ParameterizedTest
  @Order(2)
  @ValueSource(
      strings = {
        "resources: {limits: {G: 1}, requests: {G: '1'}}",
        "resources: {limits: {G: 0}}",
        "resources: {requests: {G: 1}}",
        "resources: {requests: {G: 0}}",
        "resources: {limits: {G: 2}, requests: {G: 1}}",
        "resources: {limits: {G: -1}}",
        "resources: {limits: {G: 500m}}",
        "resources: {G: 1}",
        "resources: {limit: {G: 1}}",
        "resources: {limits: [{G: 1}]}",
        "resource: {limits: {G: 1}}",
        "limits: {G: 1}",
        "resources: {limits: {gpu: 1}}"
      })
  void explainRefusesTheRequestsThatTheApiServerDoes(String resources) {
    String manifest =
        DEPLOYMENT
            .formatted(1)
            .replaceFirst("resources: .*", resources.replace("G", "nvidia.com/gpu"));
    int status =
        release
            .api
            .send(
                "POST",
                "/apis/apps/v1/namespaces/ml/deployments?dryRun=All&fieldValidation=Strict",
                Api.yaml(manifest))
            .status();

    Throwable refusal = catchThrowable(() -> Manifest.parse(manifest, GpuResources.DEFAULT, "ml"));

    assertThat(refusal instanceof BadInput).as("%s: %s", status, refusal).isEqualTo(status != 201);
  }

  @Test
  @Order(3)
  void theGuideForTeamsLeadsFromAWarningToABoundPod() {
    release.place(
        PodJson.of("secret-project", 1).spec("nodeSelector: {kubernetes.io/hostname: t4}"));
    var guide = new Walkthrough("getting-started/deploying.md");
    String chat = guide.file("chat.yaml");
    Path manifest = guide.save("chat.yaml", file.getParent());

    Command.Result applied = kubectl(guide.next("kubectl apply"));
    assertThat(applied.err()).contains("GpuMemoryTooSmall");
    assertThat(guide.text()).contains("```text\n" + applied.err() + applied.orThrow() + "```");

    askWhy(guide);

    kubectl(guide.next("kubectl patch")).orThrow();
    awaitPodOnTheA100();
    scaleToZeroWithoutAReview(chat);

    String fixed = chat.replace("\"1\"", "\"4\"").replace("gpu: 1", "gpu: 4");
    release.api.delete("/apis/apps/v1/namespaces/ml/deployments/chat");
    assertThat(apply(fixed)).returns(0, Command.Result::exitCode).returns("", Command.Result::err);
    awaitPodOnTheA100();

    // The pipeline's check passes although the previous release now fills the node.
    Chart.write(manifest, fixed);
    usher(engineer, guide.next("usher explain -f").toArray()).orThrow();
    guide.assertFinished();
    await()
        .untilAsserted(
            () ->
                assertThat(replica.metrics())
                    .contains(
                        "usher_namespace_gpus_held{pod_namespace=\"ml\"} 4.0",
                        "usher_model_gpus{model=\"Tesla-T4\",state=\"free\"} 3.0"));
  }

  private static void askWhy(Walkthrough guide) {
    Object[] explainFile = guide.next("usher explain -f").toArray();
    Command.Result explained = usher(engineer, explainFile);
    assertThat(explained.exitCode()).as(explained.err()).isOne();
    assertThat(explained.out())
        .isEqualTo(usher(release.plane.kubeconfig(), explainFile).out())
        .contains("Deployment ml/chat fits nowhere", "GpuMemoryTooSmall")
        .doesNotContain("secret-project");

    await().atMost(Chart.LIMIT).until(() -> Metrics.sum(replica, "usher_pods_unfit") == 1);
    String pod = release.api.list(Api.pods("ml")).get(0).at("/metadata/name").asString();
    guide.replace("chat-5d4-x7k", pod);
    assertThat(usher(engineer, guide.next("usher explain chat-").toArray()).out())
        .contains(pod, "GpuMemoryTooSmall");

    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                release
                    .api
                    .list(Api.NAMESPACES + "/ml/events")
                    .toString()
                    .contains("GpuNeedsUnmet"));
    assertThat(kubectl(guide.next("kubectl describe")).orThrow()).contains("GpuNeedsUnmet");
  }

  private static void awaitPodOnTheA100() {
    await()
        .atMost(Chart.LIMIT)
        .until(
            () ->
                release.api.list(Api.pods("ml")).stream()
                    .anyMatch(it -> Stage.nodeOf(it).equals("a100")));
  }

  /** Also removes the stopping pods, as a kubelet would. */
  private static void scaleToZeroWithoutAReview(String deployment) {
    String reviews = "usher_admission_seconds_count{outcome=\"untouched\"}";
    double before = Metrics.sum(replica, reviews);
    assertThat(apply(deployment.replace("replicas: 1", "replicas: 0")).err()).isEmpty();
    assertThat(Metrics.sum(replica, reviews)).isEqualTo(before);

    await()
        .atMost(Chart.LIMIT)
        .until(
            () -> release.api.list(Api.pods("ml")),
            pods -> pods.stream().allMatch(pod -> pod.path("metadata").has("deletionTimestamp")))
        .forEach(
            pod ->
                release.api.send(
                    "DELETE",
                    Api.pods("ml")
                        + "/"
                        + pod.at("/metadata/name").asString()
                        + "?gracePeriodSeconds=0",
                    null));
  }

  @Test
  @Order(4)
  void aFullQuotaAndTheReleasesRulesAreToldAndNoOtherNamespaceIs() {
    String quota = Api.NAMESPACES + "/ml/resourcequotas";
    release.api.create(
        quota, Api.yaml("{metadata: {name: team}, spec: {hard: {requests.nvidia.com/gpu: 1}}}"));
    Chart.write(file, DEPLOYMENT.formatted(2).replace("vllm/vllm-openai", "a.test/ours"));

    Command.Result own = usher(engineer, "explain", "-n", "ml", "-f", file);
    Command.Result other = usher(engineer, "explain", "-n", "default", "-f", file);
    String uid = release.api.get(Api.PODS + "/secret-project").at("/metadata/uid").asString();
    String question =
        Json.MAPPER.writeValueAsString(new ExplainService.Request(null, uid, false, false, false));

    assertThat(own.exitCode()).isOne();
    assertThat(own.out())
        .contains("cannot be created: the ResourceQuota team allows 1 nvidia.com/gpu", "fp8");
    assertThat(other.exitCode()).isEqualTo(2);
    assertThat(other.out()).isEmpty();
    assertThat(other.err()).contains("cannot create resource \"pods\"");
    assertThat(
            release
                .dryRun(
                    "ml", PodJson.of("p", 1).annotation("explain.gpu-usher.io/question", question))
                .message())
        .contains("does not know that pod")
        .doesNotContain("secret-project");
  }

  private static KueueCases kueueCases() {
    return new KueueCases(
        release.api,
        kueue,
        file.getParent(),
        EngineerIT::apply,
        arguments -> usher(release.plane.kubeconfig(), arguments));
  }

  @TestFactory
  @Order(5)
  Stream<DynamicTest> besideKueue() {
    KueueCases cases = kueueCases();
    release.api.delete(Api.NAMESPACES + "/ml/resourcequotas/team");
    cases.addFlavorsAndQueues();
    return Stream.of(
        dynamicTest("flavors", cases::kueueIsKeptFromUnfitAndDoubtedFlavors),
        dynamicTest("topology", cases::topologyAwareSchedulingIsKeptFromRefusedAndDoubtedNodes),
        dynamicTest(
            "kinds", cases::everyKindIsPatchedAndCanBeAppliedAgainAfterTheClusterHasChanged),
        dynamicTest("server-side", cases::aWorkloadCanSwitchToServerSideApply),
        dynamicTest("tolerations", cases::ownTolerationsThatSufficeAreLeftAlone),
        dynamicTest("missed", cases::aJobThatMissedTheWebhookIsReported));
  }

  @Test
  @Order(5)
  void aKubeconfigMeansWhatItDoesToKubectl() {
    Path posing =
        Chart.write(
            file.resolveSibling("kubeconfig"),
            Chart.read(release.plane.kubeconfig())
                .replace("user: {token", "user: {as: nobody, token")
                .replace("current-context: sandbox", ""));

    assertThat(usher(posing, "doctor", "--context", "sandbox").err())
        .contains("is forbidden: User \"nobody\"");
    assertThat(usher(engineer, "doctor", "--context", "sandbx").err())
        .contains("no context \"sandbx\"; did you mean sandbox?");
  }

  @ParameterizedTest
  @Order(6)
  @CsvSource({"Fail, was refused", "Ignore, came back unchanged"})
  void doctorSeesAWrongCaAndAKafkaThatTakesNothing(String policy, String found) {
    Path wrong =
        Chart.write(
            file.resolveSibling("ca.crt"), Chart.read(release.sandbox.authority().certFile()));
    release.apply(
        VALUES
            + "tls: {source: secret, secret: {name: own}}\nkafka: {bootstrapServers: '127.0.0.1:1'}",
        "--set-file",
        "tls.secret.caBundle=" + wrong,
        "--set",
        "webhook.failurePolicy=" + policy);
    await()
        .atMost(Chart.LIMIT)
        .until(
            () -> {
              Api.Answer answer = release.dryRun("default", PodJson.of("p", 1));
              return policy.equals("Fail")
                  ? answer.message().contains(Release.OUTAGE)
                  : answer.status() == 201;
            });

    assertThat(usher(release.plane.kubeconfig(), "doctor").out())
        .contains(
            "ERROR WebhookBroken: a dry-run GPU pod in the namespace default " + found,
            "ERROR EventsStuck");
    assertThat(warnings(DEPLOYMENT.formatted(1).replace("{name: chat}", "{name: other}")))
        .as("a workload passes unseen")
        .isEmpty();
  }

  /** The test before this one has left the webhook unreachable. */
  @Test
  @Order(7)
  void aJobOfKueueCanBeAppliedAgainInAnOutage() {
    kueueCases().aJobCanBeAppliedAgainWhileNoReplicaAnswers();
  }
}
