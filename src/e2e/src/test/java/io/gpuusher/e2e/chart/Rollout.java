package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.sandbox.Command;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Installs the chart by the commands of the manual's page "From nothing to enforce", and checks
 * what the page promises after each step. {@link EngineerIT} then goes on with that installation.
 *
 * <p>The page's cluster has one running pod that {@code enforce} would refuse. No kubelet runs
 * here, so this class starts the pods that Helm's {@code --wait} would wait for. It builds no image
 * either, since {@link ImageIT} does.
 */
final class Rollout {
  private static final String OLD_NODE = "old-driver";

  private final Walkthrough page = new Walkthrough("getting-started/rollout.md");
  private final Release release;
  private final Path extraValues;
  private final List<String> extraFlags;

  /** The extra values and Helm flags are those that the caller's own cases need. */
  Rollout(Release release, String extraValues, String... extraFlags) {
    this.release = release;
    Path folder = release.sandbox.newFolder("rollout");
    this.extraValues = Chart.write(folder.resolve("extra.yaml"), extraValues);
    this.extraFlags = List.of(extraFlags);
    page.save("usher-values.yaml", folder);
  }

  /**
   * Returns the replica that runs in {@code enforce}. The cluster is left without nodes or pods.
   */
  Replica follow() {
    checkTheCluster();
    Replica auditing = installInAudit();
    Replica enforcing = enforce(auditing);
    relaxOneNamespace();
    page.assertFinished();

    release.api.delete(Api.PODS + "/running");
    release.api.delete(Api.NODES + "/" + OLD_NODE);
    return enforcing;
  }

  private void checkTheCluster() {
    release.api.createAll(
        Api.NODES, List.of(NodeJson.t4(OLD_NODE, 1).driver("525.60.13", "12.0").json()));
    release.api.create(
        Api.PODS,
        PodJson.of("running", 1)
            .image("nvidia/cuda:12.4.1-runtime")
            .spec("nodeName: " + OLD_NODE)
            .json());
    String rule =
        page.file("usher-values.yaml").lines().reduce((first, last) -> last).orElseThrow();

    assertThat(doctor().out()).contains("EnforceWouldRefuse", rule.strip());
  }

  private Replica installInAudit() {
    String built = page.next("buildah build --tag").get(2);
    String pushed = page.next("buildah push").get(1);
    helm("helm install");
    assertThat(release.podTemplate().at("/spec/containers/0/image").asString())
        .isEqualTo(built)
        .isEqualTo(pushed);
    Replica replica = new Replica(release).launch().awaitReady();
    release.awaitStarted();

    // The scheduler is not started yet, so that doctor has to notice its absence.
    Command.Result doctor = doctor("-o", "json");
    assertThat(doctor.err())
        .isEqualTo(
            "usher: note: using the settings of the installed release, from the ConfigMap usher-system/gpu-usher\n");
    assertThat(Api.yaml(doctor.out()).findValuesAsString("code")).containsExactly("SchedulerGone");

    BundledScheduler.start(release);
    awaitScheduler(replica);
    Api.Answer audited = unfitPod("default");
    assertThat(audited.orThrow().at("/spec/schedulerName").asString())
        .isEqualTo("default-scheduler");
    assertThat(audited.body().path("spec").propertyNames())
        .doesNotContain("affinity", "runtimeClassName");
    assertThat(unfitJob().warnings().toString()).contains("ComputeCapabilityTooLow");
    return replica;
  }

  private Replica enforce(Replica auditing) {
    helm("helm upgrade");
    auditing.crash();
    Replica replica = new Replica(release).launch().awaitReady();
    awaitScheduler(replica);

    // The API server may first try a connection to the replica that has gone.
    await().atMost(Chart.LIMIT).until(() -> unfitPod("default").status() == 201);
    JsonNode spec = unfitPod("default").orThrow().path("spec");
    assertThat(spec.path("schedulerName").asString()).isEqualTo("gpu-usher");
    assertThat(spec.propertyNames()).contains("affinity", "runtimeClassName");
    return replica;
  }

  private void relaxOneNamespace() {
    release.api.create(Api.NAMESPACES, Api.yaml("metadata: {name: team-a}"));
    release.plane.kubectl().withAll(page.next("kubectl label")).run(Chart.LIMIT).orThrow();

    await()
        .atMost(Chart.LIMIT)
        .untilAsserted(
            () ->
                assertThat(unfitPod("team-a").orThrow().path("spec").propertyNames())
                    .contains("runtimeClassName")
                    .doesNotContain("affinity"));
  }

  private Api.Answer unfitPod(String namespace) {
    return release.dryRun(namespace, unfit());
  }

  private Api.Answer unfitJob() {
    ObjectNode job = Api.yaml("metadata: {name: unfit}");
    job.withObjectProperty("spec")
        .set(
            "template",
            unfit()
                .spec(
                    "{restartPolicy: Never, tolerations: [{key: nvidia.com/gpu, operator: Exists}]}")
                .json()
                .retain("metadata", "spec"));
    return release.api.send("POST", "/apis/batch/v1/namespaces/default/jobs?dryRun=All", job);
  }

  private static PodJson unfit() {
    return PodJson.of("unfit", 1).needs("features", "bf16");
  }

  private static void awaitScheduler(Replica replica) {
    await().atMost(Chart.LIMIT).until(() -> Metrics.sum(replica, "usher_scheduler_alive") == 1);
  }

  private Command.Result doctor(Object... more) {
    return ShippedJar.command()
        .withAll(page.next("./usher doctor"))
        .with(more)
        .with("--no-lookups")
        .env("KUBECONFIG", release.plane.kubeconfig())
        .run(Chart.LIMIT);
  }

  private void helm(String start) {
    release
        .plane
        .helm()
        .withAll(page.next(start).stream().filter(word -> !word.equals("--wait")).toList())
        .with("--values", extraValues)
        .withAll(extraFlags)
        .withAll(release.sandboxFlags())
        .in(Chart.ROOT)
        .run(Chart.LIMIT)
        .orThrow();
  }
}
