package io.gpuusher.e2e.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.sandbox.Sandbox;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/**
 * What each account may do on a real API server, against the table in docs/reference/security.md.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class RightsIT {
  private static final String EVERY_RIGHT =
      """
      agent: {enabled: true}
      kafka: {bootstrapServers: "127.0.0.1:1"}
      config: {failures: {action: move}}
      tls: {secret: {name: own, caBundle: "-----BEGIN CERTIFICATE-----"}}
      """;
  private static final Pattern CODE = Pattern.compile("`([^`]+)`");
  private static final String POLICY = "ValidatingAdmissionPolicy";

  private static Release release;

  /** One verb on one resource. {@code name} is empty where the right holds for every name. */
  private record Right(
      String account, String verb, String resource, String name, boolean clusterWide) {}

  /** A row of the table, with the values that are said to remove its rights. */
  private record Row(Set<Right> rights, List<String> removedBy) {}

  @BeforeAll
  static void install() {
    release = new Release(new Sandbox());
    release.apply(EVERY_RIGHT);
    await()
        .atMost(Chart.LIMIT)
        .until(() -> applySecret("kubernetes.io/basic-auth").contains(POLICY));
  }

  @AfterAll
  static void stop() {
    release.close();
  }

  @Test
  @Order(1)
  void theManualListsExactlyTheRightsThatTheAccountsHave() {
    assertThat(granted())
        .containsExactlyInAnyOrderElementsOf(
            manual().stream().flatMap(row -> row.rights().stream()).collect(Collectors.toSet()));
  }

  @ParameterizedTest
  @Order(2)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          add     | /webhooks/0/clientConfig/caBundle | "eA=="                             | false
          add     | /webhooks/0/rules/0/resources/-   | "secrets"                          | true
          replace | /webhooks/0/clientConfig          | {"url": "https://127.0.0.1:1"}     | true
          replace | /webhooks/0/clientConfig/service/name | "another"                      | true
          replace | /webhooks/0/failurePolicy         | "Fail"                             | true
          replace | /webhooks/0/matchConditions       | []                                 | true
          replace | /webhooks/0/namespaceSelector     | {}                                 | true
          replace | /webhooks/0/timeoutSeconds        | 30                                 | true
          replace | /webhooks                         | []                                 | true
          add     | /metadata/finalizers              | ["example.test/stay"]              | true
          """)
  void theServiceMayChangeOnlyTheCaBundleOfItsWebhook(
      String operation, String path, String value, boolean refused) {
    String patch =
        "[{\"op\": \"%s\", \"path\": \"%s\", \"value\": %s}]".formatted(operation, path, value);

    String error =
        dryRunAs(
            "gpu-usher",
            "patch",
            "mutatingwebhookconfiguration",
            Chart.NAME,
            "--type=json",
            "-p",
            patch);

    assertThat(error).matches(refused ? "(?s).*may change only the caBundle.*" : "");
  }

  /**
   * A field that a later Kubernetes adds would be open to the service until the policy names it.
   */
  @Test
  @Order(2)
  void thePolicyNamesEveryFieldOfAnEntry() {
    String policy =
        release
            .api
            .get(
                "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/gpu-usher-certificates")
            .at("/spec/variables")
            .toString();

    assertThat(release.api.get(Stage.WEBHOOK + "/" + Chart.NAME).at("/webhooks/0").propertyNames())
        .allMatch(field -> policy.matches(".*entry\\.\\??" + field + "\\b.*"));
  }

  @Test
  @Order(2)
  void theServiceMayCreateItsOwnSecretButNoToken() {
    assertThat(applySecret("Opaque")).isEmpty();
    assertThat(applySecret("kubernetes.io/service-account-token")).contains("type Opaque");
  }

  @ParameterizedTest
  @Order(2)
  @CsvSource({
    "usher-system, gpu-usher-scheduler, false",
    "kube-system, kube-scheduler, true",
    "kube-system, kube-controller-manager, true"
  })
  void theSchedulerMayTakeOnlyItsOwnLease(String namespace, String name, boolean refused) {
    String lease =
        "{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: %s, name: %s}}"
            .formatted(namespace, name);
    Object file =
        Chart.write(
            release.sandbox.newFolder("lease").resolve("lease.json"), Api.yaml(lease).toString());
    String expected = refused ? "(?s).*only its own Lease.*" : "";

    assertThat(dryRunAs("gpu-usher-scheduler", "create", "-f", file)).matches(expected);
    if (name.endsWith("scheduler")) {
      release.api.create(
          "/apis/coordination.k8s.io/v1/namespaces/" + namespace + "/leases", Api.yaml(lease));
      assertThat(dryRunAs("gpu-usher-scheduler", "replace", "-f", file)).matches(expected);
    }
  }

  @Test
  @Order(3)
  void theValuesThatTheManualNamesRemoveEachRight() {
    manual().stream()
        .filter(row -> !row.removedBy().isEmpty())
        .collect(Collectors.groupingBy(Row::removedBy))
        .forEach(
            (values, rows) -> {
              release.apply(
                  EVERY_RIGHT,
                  values.stream()
                      .map(value -> (value.endsWith("[]") ? "--set-json=" : "--set=") + value)
                      .toArray());
              List<Right> removed = rows.stream().flatMap(row -> row.rights().stream()).toList();
              await()
                  .untilAsserted(
                      () ->
                          assertThat(granted())
                              .as("%s", values)
                              .doesNotContainAnyElementsOf(removed));
            });
  }

  /** The columns are the account, verbs, resources, scope with names, purpose, and values. */
  private static List<Row> manual() {
    List<Row> rows = new ArrayList<>();
    for (String line :
        Chart.read(Chart.ROOT.resolve("docs/reference/security.md")).lines().toList()) {
      String[] cells = line.split("\\|", -1);
      if (line.startsWith("| `gpu-usher") && cells.length == 8) {
        rows.add(new Row(rightsIn(cells), code(cells[6])));
      }
    }
    return rows;
  }

  private static Set<Right> rightsIn(String[] cells) {
    String account = code(cells[1]).get(0);
    boolean clusterWide = cells[4].strip().startsWith("cluster");
    Set<Right> rights = new HashSet<>();
    if (cells[2].contains("stock role")) {
      for (String role : code(cells[3])) {
        JsonNode rules = release.api.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/" + role);
        rights.addAll(rightsOf(account, rules.path("rules"), clusterWide));
      }
      return rights;
    }
    for (String verb : cells[2].strip().split(", ", -1)) {
      for (String resource : code(cells[3])) {
        for (String name : orEveryName(code(cells[4]))) {
          rights.add(new Right(account, verb, resource, name, clusterWide));
        }
      }
    }
    return rights;
  }

  /** The rights of the chart's accounts, beyond those that every account of the cluster has. */
  private static Set<Right> granted() {
    Set<Right> rights = new HashSet<>();
    for (String suffix : List.of("", "-scheduler", "-agent", "-started")) {
      String account = Chart.NAME + suffix;
      JsonNode elsewhere = rulesOf(account, "default");
      Set<Right> local = rightsOf(account, rulesOf(account, Chart.NAMESPACE), false);
      local.removeAll(rightsOf(account, elsewhere, false));
      Set<Right> wide = rightsOf(account, elsewhere, true);
      wide.removeAll(rightsOf(account, rulesOf("stranger", "default"), true));
      rights.addAll(local);
      rights.addAll(wide);
    }
    return rights;
  }

  private static JsonNode rulesOf(String account, String namespace) {
    return release.rulesOf("system:serviceaccount:" + Chart.NAMESPACE + ":" + account, namespace);
  }

  private static Set<Right> rightsOf(String account, JsonNode rules, boolean clusterWide) {
    Set<Right> rights = new HashSet<>();
    for (JsonNode rule : rules) {
      for (String group : texts(rule.path("apiGroups"))) {
        for (String resource : texts(rule.path("resources"))) {
          String qualified = group.isEmpty() ? resource : resource + "." + group;
          for (String verb : texts(rule.path("verbs"))) {
            orEveryName(texts(rule.path("resourceNames")))
                .forEach(
                    name -> rights.add(new Right(account, verb, qualified, name, clusterWide)));
          }
        }
      }
    }
    return rights;
  }

  private static String applySecret(String type) {
    release.api.send("DELETE", Release.OBJECTS + "/secrets/gpu-usher-tls", null);
    String secret =
        """
        apiVersion: v1
        kind: Secret
        metadata:
          {namespace: %s, name: gpu-usher-tls, annotations: {kubernetes.io/service-account.name: gpu-usher-scheduler}}
        type: %s
        stringData: {username: a}
        """
            .formatted(Chart.NAMESPACE, type);
    Object file = Chart.write(release.sandbox.newFolder("secret").resolve("secret.yaml"), secret);
    return dryRunAs("gpu-usher", "apply", "--server-side", "-f", file);
  }

  /** Returns the error, if any. */
  private static String dryRunAs(String account, Object... arguments) {
    return release
        .plane
        .kubectl(arguments)
        .with("--dry-run=server", "--as=system:serviceaccount:" + Chart.NAMESPACE + ":" + account)
        .run(Chart.LIMIT)
        .err();
  }

  private static List<String> orEveryName(List<String> names) {
    return names.isEmpty() ? List.of("") : names;
  }

  private static List<String> texts(JsonNode list) {
    return list.valueStream().map(JsonNode::asString).toList();
  }

  private static List<String> code(String cell) {
    return CODE.matcher(cell).results().map(match -> match.group(1)).toList();
  }
}
