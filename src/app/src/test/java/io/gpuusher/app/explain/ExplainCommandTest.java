package io.gpuusher.app.explain;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.app.Main;
import io.gpuusher.app.Manual;
import io.gpuusher.app.doctor.DoctorCommand;
import io.gpuusher.format.json.Json;
import io.gpuusher.insight.doctor.Finding;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

class ExplainCommandTest {
  private static final String NODES =
      """
      kind: List
      items:
        - kind: Node
          metadata:
            name: new
            labels: {nvidia.com/gpu.product: NVIDIA-L4, nvidia.com/cuda.driver-version.full: 550.54.15}
          status: {allocatable: {nvidia.com/gpu: "2"}}
        - kind: Node
          metadata:
            name: old
            labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/cuda.driver-version.full: 470.57.02, nvidia.com/cuda.driver-version.major: "470"}
          status: {allocatable: {nvidia.com/gpu: "1"}}
      """;
  private static final String POD =
      """
      kind: Pod
      metadata:
        name: train
        annotations: {gpu-usher.io/min-cuda: "12.4"}
      spec:
        containers:
          - {name: main, image: app, resources: {limits: {nvidia.com/gpu: 1, cpu: 2}}}
      """;

  @TempDir Path folder;

  private record Run(int status, String out, String err) {}

  private Run usher(String manifest, String nodes, String line) throws IOException {
    Files.writeString(folder.resolve("pod.yaml"), manifest);
    Files.writeString(folder.resolve("nodes.yaml"), nodes);
    Files.writeString(folder.resolve("usher.yaml"), "images: {registries: []}");
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    String[] arguments =
        Arrays.stream((line + " --nodes @nodes.yaml --config @usher.yaml").split(" ", -1))
            .map(word -> word.replace("@", folder + "/"))
            .toArray(String[]::new);
    int status = Main.run(new PrintWriter(out), new PrintWriter(err), arguments);
    return new Run(status, out.toString(), err.toString().replace(folder + "/", ""));
  }

  @Test
  void printsWhatTheManualShows() throws IOException {
    Run run = usher(POD, NODES, "explain -f @pod.yaml -n ml");

    assertThat(run.status()).isZero();
    assertThat(run.err()).isEmpty();
    assertThat(Manual.page("reference/explain.md")).contains(run.out());
    String all = usher(POD, NODES, "explain --all -f @pod.yaml -n ml").out();
    assertThat(Manual.page("reference/explain.md"))
        .contains(all.substring(0, all.indexOf("  tolerations: ")));
  }

  @Test
  void exitsWithOneWhenAnyWorkloadFitsNowhereAndKeepsNotesOffTheResult() throws IOException {
    Run run =
        usher(
            POD + "---\n" + POD.replace("\"12.4\"", "12.10"),
            NODES,
            "explain -f @pod.yaml -o json");

    assertThat(run.status()).isEqualTo(1);
    assertThat(Json.read(run.out()).node().findValuesAsString("fits"))
        .containsExactly("true", "false", "false", "false");
    assertThat(run.err()).startsWith("usher: note: pod.yaml: line 12: write \"12.10\" in quotes");
  }

  @ParameterizedTest
  @ValueSource(strings = {"resourceClaimName", "resourceClaimTemplateName"})
  void aPodWhoseClaimIsMissingIsBadInput(String field) throws IOException {
    String otherClaim =
        "---\n{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: other}}\n";
    String pod =
        """
        ---
        kind: Pod
        metadata: {namespace: ml, name: train}
        spec:
          resourceClaims: [{name: gpu, %s: absent}]
          containers: [{name: main, image: app, resources: {claims: [{name: gpu}]}}]
        """
            .formatted(field);

    Run run = usher("", NODES + otherClaim + pod, "explain train -n ml");
    Run withoutClaims = usher("", NODES + pod, "explain train -n ml");

    assertThat(run.status()).as("%s", run).isEqualTo(2);
    assertThat(run.out()).isEmpty();
    assertThat(run.err())
        .contains("the pod ml/train has a claim that cannot be allocated", "absent", "create it");
    assertThat(withoutClaims.status()).as("%s", withoutClaims).isEqualTo(2);
    assertThat(withoutClaims.err()).contains("names a claim or template, and none was read");
  }

  @Test
  void aPoolAtZeroIsNamedInPlaceOfNowhere() throws IOException {
    String cluster =
        """
        {kind: Node, metadata: {name: cpu}}
        ---
        {apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: gpu}, spec: {template: {}}}
        ---
        """;

    Run run = usher(POD, cluster + POD, "explain -f @pod.yaml");

    assertThat(run.status()).isZero();
    assertThat(run.out())
        .startsWith(
            "Pod default/train fits a new node: Karpenter can add a node from the pool gpu\n");
    assertThat(usher(POD, cluster + POD, "explain -f @pod.yaml -o json").out())
        .contains("\"pools\":[\"gpu\"]");
    assertThat(usher("", cluster + POD, "doctor").out())
        .contains("NOTE PodAwaitsNewNode", "the pool gpu")
        .doesNotContain("PodFitsNowhere");
  }

  @Test
  void passesAManifestWithoutGpus() throws IOException {
    assertThat(usher("kind: Service", NODES, "explain -f @pod.yaml -o json"))
        .isEqualTo(new Run(0, "{\"workloads\":[]}\n", ""));
  }

  @Test
  void explainsAPodOfTheSavedCluster() throws IOException {
    Run run = usher("", NODES + "---\n" + POD + "  nodeName: old\n", "explain pod/train");

    assertThat(run.status()).isEqualTo(1);
    assertThat(run.out()).startsWith("Pod default/train does not fit its node old\n");
  }

  @Test
  void printsTheManifestForKueue() throws IOException {
    Run run = usher(POD, NODES, "explain -f @pod.yaml --with-affinity");

    assertThat(run.status()).isZero();
    assertThat(run.out())
        .contains(
            "gpu-usher.io/min-cuda: \"12.4\"\n",
            POD.substring(POD.indexOf("spec:")) + "  affinity:\n    nodeAffinity:\n")
        .doesNotContain("runtimeClassName");
    assertThat(
            usher(
                    run.out().replace("gpu-usher.io/min-cuda", "was"),
                    NODES,
                    "explain -f @pod.yaml --with-affinity")
                .out())
        .as("once the need is gone")
        .doesNotContain("affinity");
  }

  @Test
  void theManualHasEveryOptionAndEveryFinding() {
    List<String> codes = Arrays.stream(Finding.Code.values()).map(Finding.Code::spelling).toList();

    assertThat(Manual.firstCells("reference/explain.md"))
        .containsAll(options(new ExplainCommand()));
    assertThat(Manual.firstCells("reference/doctor.md"))
        .containsExactlyInAnyOrderElementsOf(
            Stream.concat(options(new DoctorCommand()).stream(), codes.stream()).toList());
  }

  private static Set<String> options(Object command) {
    return new CommandLine(command).getCommandSpec().optionsMap().keySet();
  }

  static Stream<Arguments> misuses() {
    String explain = "explain -f @pod.yaml";
    return Stream.of(
        argumentSet(
            "nothing to explain", POD, NODES, "explain", "give either a pod's name or -f FILE"),
        argumentSet(
            "a lost -f",
            POD,
            NODES,
            "explain @pod.yaml",
            "to explain a file, put -f before its name"),
        argumentSet("no such file", POD, NODES, "explain -f @gone.yaml", "gone.yaml: no such file"),
        argumentSet(
            "no such pod", POD, NODES, "explain gone", "the files hold no GPU pod default/gone"),
        argumentSet(
            "a path for a name",
            POD,
            NODES,
            "explain ../x",
            "\"default/../x\" is not a valid pod name"),
        argumentSet("bad YAML", POD + "\tx: 1", NODES, explain, "pod.yaml: line 8: invalid YAML"),
        argumentSet(
            "a bad need",
            POD.replace("12.4", "x"),
            NODES,
            explain,
            "pod.yaml: line 4: gpu-usher.io/min-cuda: \"x\""),
        argumentSet("the files swapped", NODES, POD, explain, "nodes.yaml: no nodes are there"),
        argumentSet(
            "kubectl's table",
            POD,
            "NAME  STATUS\nn  Ready\n",
            explain,
            "nodes.yaml: this is kubectl's view for people"),
        argumentSet(
            "a bad node",
            POD,
            NODES.replace("\"2\"", "two"),
            explain,
            "nodes.yaml: line 7: items[0].status.allocatable"),
        argumentSet(
            "a bad driver",
            POD,
            NODES,
            "doctor --what-if-driver 12.4",
            "--what-if-driver: expected a driver version"),
        argumentSet(
            "a selector alone",
            POD,
            NODES,
            "doctor --on a=b",
            "--on can be used only with --what-if-driver"),
        argumentSet(
            "a selector of nothing",
            POD,
            NODES,
            "doctor --what-if-driver 570 --on a=b",
            "--on: no GPU node has"),
        argumentSet(
            "an unknown code",
            POD,
            NODES,
            "doctor --ignore Taint",
            "--ignore: no finding has the code \"Taint\"; did you mean TaintMissing?"));
  }

  @ParameterizedTest
  @MethodSource("misuses")
  void exitsWithTwoAndOneMessage(String manifest, String nodes, String line, String message)
      throws IOException {
    Run run = usher(manifest, nodes, line);

    assertThat(run.status()).isEqualTo(2);
    assertThat(run.out()).isEmpty();
    assertThat(run.err()).startsWith("usher: " + message);
  }

  @Test
  void doctorExitsWithOneUntilEveryFindingIsAccepted() throws IOException {
    Run run = usher("", NODES, "doctor -o json");

    assertThat(run.status()).isEqualTo(1);
    assertThat(Json.read(run.out()).node().findValuesAsString("code"))
        .containsExactly("TaintMissing", "LabelsMissing");
    assertThat(run.err()).contains("no pod or RuntimeClass is checked");
    assertThat(usher("", NODES, "doctor --ignore taintmissing,LabelsMissing").status()).isZero();
  }

  @ParameterizedTest
  @CsvSource({"535, 1, DriverWouldBreak", "r570, 0, DriverWouldFree"})
  void aDriverChangeIsAFindingOnlyIfItBreaks(String driver, int status, String code)
      throws IOException {
    String cluster =
        String.join(
            "---\n",
            NODES,
            POD + "  nodeName: old\n",
            POD.replace("train", "other") + "  nodeName: new\n");

    Run run = usher("", cluster, "doctor -o json --what-if-driver " + driver);

    assertThat(run.status()).isEqualTo(status);
    assertThat(Json.read(run.out()).node().findValuesAsString("code")).containsExactly(code);
  }
}
