package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Tool;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Checks the chart with helm and promtool, without a cluster. */
class ChartRenderIT {
  private static final String EVERYTHING =
      "agent.enabled=true,kafka.bootstrapServers=kafka:9092,kafka.tls.clientSecret=client,networkPolicy.enabled=true,"
          + "monitoring.serviceMonitor.enabled=true,monitoring.alerts.enabled=true,monitoring.dashboard.enabled=true,"
          + "monitoring.alerts.labels.release=prometheus,scheduler.mode=external,hostNetwork=true";

  @TempDir Path folder;

  @Test
  void lintPasses() {
    Tool.HELM
        .command("lint", "--strict", Chart.FOLDER, "--set", "image.repository=x," + EVERYTHING)
        .run(Chart.LIMIT)
        .orThrow();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tls.source=generated",
        "tls.source=certManager",
        "tls.source=secret,tls.secret.name=own,tls.secret.caBundle=-----BEGIN CERTIFICATE-----,scheduler.external.clientCaSecret=ca"
      })
  void twoRendersAreIdenticalAndHoldNoKey(String tls) {
    String first = Chart.template("--set", tls, "--set", EVERYTHING).orThrow();

    assertThat(Chart.template("--set", tls, "--set", EVERYTHING).orThrow())
        .isEqualTo(first)
        .doesNotContain("tls.key:");
  }

  /**
   * The committed render makes every change to the chart visible as the objects that a cluster will
   * get.
   */
  @Test
  void theDefaultRenderIsTheCommittedOne() {
    String rendered = Chart.template("--kube-version", "1.34.3").orThrow();
    Path golden = Chart.RESOURCES.resolve("default-render.yaml");
    if (Boolean.getBoolean("usher.updateGolden")) {
      Chart.write(golden, rendered);
    }

    assertThat(rendered)
        .as("-Dusher.updateGolden=true accepts a change")
        .isEqualTo(Chart.read(golden));
  }

  @Test
  void theNotesSayThatPodsGoToOurSchedulerOnlyWhereTheyDo() {
    String routed = "New GPU pods go to the scheduler";

    assertThat(Chart.notes()).contains("in enforce mode", routed);
    assertThat(Chart.notes("--set", "config.mode=audit"))
        .contains("in audit mode", "gets no pods", "--set config.mode=enforce")
        .doesNotContain(routed);
  }

  @Test
  void theWebhookHasSixEntriesThatFailOpen() {
    JsonNode webhook = Chart.only("MutatingWebhookConfiguration", Chart.objects());

    assertThat(webhook.findValuesAsString("failurePolicy")).hasSize(6).containsOnly("Ignore");
  }

  @Test
  void certManagerIssuesWhatThePodMountsAndTheWebhookTrusts() {
    List<JsonNode> objects =
        Chart.objects("--set", "tls.source=certManager,tls.certManager.issuerRef.name=ours");
    JsonNode certificate = Chart.only("Certificate", objects);
    JsonNode webhook = Chart.only("MutatingWebhookConfiguration", objects);

    assertThat(certificate.at("/spec/dnsNames").toString())
        .isEqualTo("[\"gpu-usher.usher-system.svc\"]");
    assertThat(Chart.named("Deployment", Chart.NAME, objects).findValues("secretName"))
        .containsExactly(certificate.at("/spec/secretName"));
    assertThat(
            webhook.at("/metadata/annotations").path("cert-manager.io/inject-ca-from").asString())
        .isEqualTo(Chart.NAMESPACE + "/" + certificate.at("/metadata/name").asString());
    assertThat(webhook.findValues("caBundle")).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "v1.33.5-eks-113cf36, v1.33.5",
    "v1.32.4-gke.1415000, v1.32.4",
    "1.31, v1.31.0",
    "v1.34.1+k3s1, v1.34.1"
  })
  void theSchedulerHasTheClustersVersion(String cluster, String tag) {
    assertThat(Chart.template("--kube-version", cluster).orThrow())
        .contains("/kube-scheduler:" + tag + "\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          replicas=2                                    | /routePodsWithClaims | false
          scheduler.bundled.image.tag=v1.34.0-eks-1     | /routePodsWithClaims | true
          scheduler.bundled.image.tag=latest            | /routePodsWithClaims | false
          config.routePodsWithClaims=true               | /routePodsWithClaims | true
          scheduler.mode=none                           | /extenderSchedulers  | []
          scheduler.mode=none,config.extenderSchedulers={own} | /extenderSchedulers | ["own"]
          kafka.bootstrapServers=k:1                    | /events/outboxMiB    | 256
          kafka.bootstrapServers=k:1,kafka.outbox.size=1.5T | /events/outboxMiB | 357627
          kafka.bootstrapServers=k:1,kafka.libraries.image=x | /events/libraries | "/etc/usher/libraries"
          kafka.bootstrapServers=k:1,kafka.sasl.secret=s,kafka.sasl.mechanism=OAUTHBEARER,kafka.sasl.tokenUrl=https://t.test | /events/kafka/sasl.oauthbearer.token.endpoint.url | "https://t.test"
          kafka.bootstrapServers=k:1,config.events.outboxMiB=9 | /events/outboxMiB | 9
          """)
  void aSettingFollowsTheValuesUnlessItIsSet(String values, String setting, String expected) {
    JsonNode files =
        Chart.only("ConfigMap", Chart.objects("--kube-version", "v1.33.5", "--set", values))
            .path("data");

    assertThat(Api.yaml(files.path("usher.yaml").asString()).at(setting)).hasToString(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "v1.34.3, apps/v1/Deployment, true",
    "v1.34.3, 'apps/v1/Deployment,resource.k8s.io/v1/ResourceClaim', false",
    "v1.33.5, apps/v1/Deployment, false"
  })
  void theSchedulerEmulatesWhatItsServerDoes(String cluster, String served, boolean emulates) {
    String rendered = Chart.template("--kube-version", cluster, "--api-versions", served).orThrow();

    assertThat(rendered.contains("--emulated-version=1.33")).isEqualTo(emulates);
  }

  @Test
  void theSecretsOfLookUpsAreMountedWhereTheSettingsPoint() {
    List<JsonNode> objects =
        Chart.objects("--set", "registryCaSecret=ca,hubTokenSecret=hf,config.models.hub=hub.test");
    JsonNode settings =
        Api.yaml(Chart.only("ConfigMap", objects).at("/data/usher.yaml").asString());
    JsonNode deployment = Chart.named("Deployment", Chart.NAME, objects);

    assertThat(settings.path("models"))
        .isEqualTo(Api.yaml("{hub: hub.test, tokenFile: /etc/usher/hub/token}"));
    assertThat(settings.at("/images/caFile").asString()).isEqualTo("/etc/usher/registry-ca/ca.crt");
    assertThat(deployment.findValuesAsString("secretName")).contains("ca", "hf");
    assertThat(deployment.findValuesAsString("mountPath"))
        .contains("/etc/usher/hub", "/etc/usher/registry-ca");
  }

  @Test
  void overridesAddToWhatKeepsTheClusterSafe() {
    List<JsonNode> objects =
        Chart.objects(
            "--set-json",
                "webhook.namespaceSelector={\"matchExpressions\": [{\"key\": \"gpu\", \"operator\": \"Exists\"}]}",
            "--set-json", "webhook.excludedNamespaces=[]",
            "--set",
                "scheduler.bundled.profile.percentageOfNodesToScore=50,config.extender.shortlist=3,config.extender.clientCaFile=/other");
    JsonNode files = Chart.only("ConfigMap", objects).path("data");
    JsonNode profile = Api.yaml(files.path("scheduler.yaml").asString()).at("/profiles/0");

    assertThat(
            Chart.only("MutatingWebhookConfiguration", objects).at("/webhooks/0/namespaceSelector"))
        .isEqualTo(
            Api.yaml(
                "matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, usher-system]}, {key: gpu, operator: Exists}]"));
    assertThat(profile.propertyNames())
        .contains("percentageOfNodesToScore", "plugins", "pluginConfig");
    assertThat(Api.yaml(files.path("usher.yaml").asString()).path("extender"))
        .isEqualTo(
            Api.yaml(
                """
                address: 0.0.0.0
                port: 8888
                certFile: /etc/usher/extender/tls.crt
                keyFile: /etc/usher/extender/tls.key
                clientCaFile: /etc/usher/extender/ca.crt
                shortlist: 3
                alwaysPack: true
                maxWaitMillis: 4000
                """));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          image.repository=                                                | no image is published
          replica=3                                                        | 'replica'
          config.mdoe=warn                                                 | 'mdoe'
          kafka.bootstrapServers=k:1,kafka.sasl.secret=s,kafka.sasl.mechanism=OAUTHBEARER | needs kafka.sasl.tokenUrl
          scheduler.mode=both                                              | scheduler/mode
          webhook.timeoutSeconds=31                                        | timeoutSeconds
          scheduler.bundled.name=default-scheduler                         | bundled/name
          disruptionBudget.minAvailable=1,disruptionBudget.maxUnavailable=0 | not both
          tls.source=secret,tls.secret.name=own                            | needs tls.secret.caBundle
          scheduler.mode=external,config.resources={example.test/*}        | takes no wildcards
          """)
  void aMistakeIsNamed(String values, String message) {
    Command.Result result = Chart.template("--set", values);

    assertThat(result.exitCode()).isNotZero();
    assertThat(result.err()).contains(message);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "images: {rules: [{match: x, needs: {min-cuda: 12.10}}]}",
        "nodes: {rules: [{facts: {driver: 550.120}}]}"
      })
  void aVersionThatHelmWouldShortenIsRefused(String config) {
    Path values = Chart.write(folder.resolve("values.yaml"), "config: {" + config + "}");

    assertThat(Chart.template("--values", values).err()).contains("rules/0", "got number");
  }

  @Test
  void theHomeClusterRunsOneContainerAndTakesItsDriverFromTheNode() {
    String page = Chart.read(Chart.ROOT.resolve("docs/getting-started/install-home.md"));
    int start = page.indexOf("   # home.yaml");
    Path values =
        Chart.write(folder.resolve("home.yaml"), page.substring(start, page.indexOf("```", start)));
    List<JsonNode> objects = Chart.objects("--values", values);
    Path settings =
        Chart.write(
            folder.resolve("usher.yaml"),
            Chart.only("ConfigMap", objects).at("/data/usher.yaml").asString());
    JsonNode node =
        NodeJson.of("home", 1, "NVIDIA-GeForce-RTX-3090", "8.6", 24576)
            .driver("570.86.15", "12.8")
            .untainted()
            .json();
    Path nodes = Chart.write(folder.resolve("nodes.json"), node.toString());

    Command.Result doctor =
        ShippedJar.command()
            .with("doctor", "--no-lookups", "--nodes", nodes, "--config", settings)
            .run(Chart.LIMIT);

    assertThat(objects)
        .flatMap(object -> object.findValues("containers"))
        .singleElement()
        .matches(list -> list.size() == 1);
    assertThat(Chart.only("Deployment", objects).at("/spec/replicas").asInt()).isEqualTo(1);
    assertThat(doctor.orThrow()).contains("570.86.15", "NOTE ConsumerGpu");
  }

  @Test
  void promtoolAcceptsTheAlertsAndTheDashboardsQueriesAndTheAlertsFireWhenTheyShould() {
    List<JsonNode> objects = Chart.objects("--set", EVERYTHING);
    ObjectNode rules = (ObjectNode) Chart.only("PrometheusRule", objects).path("spec");
    ArrayNode queries =
        rules.withArray("groups").addObject().put("name", "dashboard").putArray("rules");
    JsonNode dashboard =
        Json.MAPPER.readTree(
            objects.stream()
                .flatMap(object -> object.findValues("gpu-usher.json").stream())
                .findFirst()
                .orElseThrow()
                .asString());
    for (JsonNode query : dashboard.findValues("expr")) {
      queries
          .addObject()
          .put("record", "panel:" + queries.size())
          .put("expr", query.asString().replace("$__rate_interval", "5m"));
    }
    Chart.write(folder.resolve("alerts.yaml"), rules.toString());
    Path cases =
        Chart.write(
            folder.resolve("cases.yaml"), Chart.read(Chart.RESOURCES.resolve("alert-cases.yaml")));

    assertThat(queries).hasSizeGreaterThan(10);
    Tool.PROMTOOL.command("check", "rules", "alerts.yaml").in(folder).run(Chart.LIMIT).orThrow();
    Tool.PROMTOOL.command("test", "rules", cases).in(folder).run(Chart.LIMIT).orThrow();
  }
}
