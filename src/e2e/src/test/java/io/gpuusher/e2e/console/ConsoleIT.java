package io.gpuusher.e2e.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.console.Console;
import io.gpuusher.console.Sources;
import io.gpuusher.core.Fixtures;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.e2e.images.Pusher;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.format.json.Field;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.NeedsPrograms;
import io.gpuusher.sandbox.Sandbox;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

/** Tests the console in Chromium, mostly with made-up fleets and once with the whole service. */
@NeedsPrograms({"chromium", "chromedriver"})
class ConsoleIT {
  private static final Sandbox SANDBOX = new Sandbox();
  private static Browser browser;
  private static Vertx vertx;

  private volatile Fleet fleet = Fleets.small();
  private volatile boolean connected = true;
  private volatile List<String> events = List.of();
  private HttpServer server;
  private Console console;
  private String page;

  @BeforeAll
  static void start() throws IOException {
    browser = new Browser(SANDBOX);
    vertx = Vertx.vertx();
  }

  @AfterAll
  static void stop() {
    browser.close();
    vertx.close().await();
    SANDBOX.close();
  }

  @BeforeEach
  void serve() {
    var admission =
        new Admission(AdmissionSettings.DEFAULT, NeedsResolver.DEFAULT, Catalogue.BUILT_IN);
    console =
        new Console(
            new Sources(
                () -> Optional.of(fleet),
                () -> connected,
                GpuResources.DEFAULT,
                new Explainer(Decoders.defaults(), admission, PlacementSettings.DEFAULT),
                (pod, view) -> CompletableFuture.completedFuture(null),
                new Doctor(
                    NeedsResolver.DEFAULT, AdmissionSettings.DEFAULT, image -> Optional.empty()),
                () -> events,
                Clock.systemUTC()),
            List.of());
    server = vertx.createHttpServer().requestHandler(console.routes(vertx));
    page = "http://127.0.0.1:" + server.listen(0, Loopback.HOST).await().actualPort() + "/";
  }

  @AfterEach
  void thePageLoggedNoError() {
    List<String> errors = browser.errors();
    console.close();
    assertThat(errors).isEmpty();
  }

  private static Object focused() {
    return browser.evaluate("document.activeElement.querySelector('.name')?.textContent");
  }

  @Test
  void theMapLeadsToANodeByKeyboard() {
    browser.open(page);
    assertThat(browser.texts(".figure strong"))
        .containsExactly("110 of 194", "0", "5", "8 GPUs", "3");
    assertThat(browser.texts(".row").get(0)).contains(Fleets.OLD_DRIVER, "5 nodes", "Odd driver");
    assertThat(browser.texts(".tile i")).hasSize(194);
    browser.screenshot("fleet");

    browser.press("/", "a100", Keys.TAB);
    assertThat(focused()).isEqualTo("a100-faulty");
    browser.press(Keys.ARROW_RIGHT);
    assertThat(focused()).isEqualTo("a100-upgrading");

    connected = false;
    fleet =
        Fixtures.fleet(
            fleet.nodes().stream().map(NodeState::node).toList(),
            fleet.pods().stream().filter(it -> it.pod().isBound()).toArray(TrackedPod[]::new));
    browser.awaitText("#waiting strong", "0");
    browser.awaitText("#trouble", "lost the API server");
    assertThat(focused()).as("after an update").isEqualTo("a100-upgrading");
    connected = true;

    browser.press(Keys.ARROW_LEFT, Keys.ENTER);
    browser.awaitText("main", "uncorrectable ECC errors");
    assertThat(browser.url()).endsWith("#/node/a100-faulty");
    assertThat(browser.texts(".bar text"))
        .containsExactly("NVLink · NV12", "NVLink · NV12", "across sockets · SYS");
    assertThat(browser.texts(".gpu.held title"))
        .containsExactly("GPU 0 · held · ml/on-a100-faulty", "GPU 1 · held · ml/on-a100-faulty");
    browser.screenshot("node");
  }

  @Test
  void anAddressRestoresItsViewInEitherSchemeAndOnAPhone() {
    browser.open(page + "#/fleet?by=driver&q=h100");
    assertThat(browser.texts(".group h2"))
        .containsExactly("Driver 525.60.13 · CUDA 12.0", "Driver 550.54.15 · CUDA 12.4");
    browser.follow("clique");
    browser.awaitText(".group h2", "rack.1\nrack.0");
    String background = "getComputedStyle(document.body).backgroundColor";
    Object light = browser.evaluate(background);

    browser.prefer("dark");
    browser.open(page);
    assertThat(browser.evaluate(background)).isNotEqualTo(light);
    browser.screenshot("fleet-dark");
    browser.open(page + "#/node/h100-02");
    assertThat(browser.texts(".bar text")).contains("NVLink between every pair · NV18");
    browser.screenshot("node-dark");
    browser.prefer("light");

    browser.resize(400, 800);
    browser.open(page);
    Object width = browser.evaluate("document.documentElement.scrollWidth");
    browser.screenshot("fleet-narrow");
    browser.resize(1280, 800);
    assertThat(width).isEqualTo(400L);
  }

  @Test
  void drawsNestedSwitchesAndBridgesThatCrossThem() {
    String matrix =
        """
        GPU0 GPU1 GPU2 GPU3 GPU4 GPU5
        GPU0 X PIX NV4 PXB SYS SYS
        GPU1 PIX X PXB NV4 SYS SYS
        GPU2 NV4 PXB X PIX SYS SYS
        GPU3 PXB NV4 PIX X SYS SYS
        GPU4 SYS SYS SYS SYS X PHB
        GPU5 SYS SYS SYS SYS PHB X
        """;
    fleet = Fixtures.fleet(List.of(Fixtures.node("n").a100().gpus(6).topology(matrix).build()));

    browser.open(page + "#/node/n");

    browser.screenshot("node-pcie");
    assertThat(browser.texts(".bar text").stream().map(label -> label.replaceFirst(".* ", "")))
        .containsExactly("NV4", "NV4", "PIX", "PIX", "PHB", "PXB", "SYS");
  }

  @Test
  void saysWhyPodsWaitAndWhatToMend() {
    browser.open(page + "#/waiting");
    browser.awaitText(
        "main",
        "ml/llama-2",
        "image nvidia/cuda:12.4.1",
        "GpuMemoryTooSmall",
        "DriverTooOld",
        "NotEnoughGpus");
    assertThat(browser.texts("section h2")).containsExactly("ml/llama-0");
    browser.press("/", "llama-2 drivertooold");
    assertThat(browser.texts("section h2")).containsExactly("ml/llama-2");
    browser.screenshot("waiting");
    browser.resize(360, 800);
    List<String> cutOff = browser.overflowing();
    browser.screenshot("waiting-narrow");
    browser.resize(1280, 800);
    assertThat(cutOff).isEmpty();

    browser.follow("Doctor");
    browser.awaitText(".finding h2", "GpuUnhealthy", "DriverDrift");
    assertThat(browser.texts(".finding a[href^='#/node/']")).contains("a100-faulty");
    browser.screenshot("doctor");

    browser.follow("Explain");
    browser.awaitText("button", "Explain");
    browser.find("button").click();
    browser.awaitText("#answer", "Pod example", "Fits", "DriverTooOld");
    browser.screenshot("explain");
  }

  @Test
  void theFocusStaysWithItsNodeAndALongNameShowsItsEnd() {
    String pool = "gke-production-europe-west4-gpu-pool-";
    Function<String, Node> node =
        name -> Fixtures.node(pool + name + ".c.project.internal").t4().build();
    fleet = Fixtures.fleet(List.of(node.apply("x1z9")));
    browser.open(page);
    browser.press("/", Keys.TAB);

    fleet = Fixtures.fleet(List.of(node.apply("a000"), node.apply("x1z9")));
    browser.awaitText(".tile", "a000");

    assertThat(focused()).isEqualTo(pool + "x1z9");
    String overhang =
        "(it => it.firstChild.getBoundingClientRect().right - it.getBoundingClientRect().right)(document.querySelector('.name'))";
    assertThat(((Number) browser.evaluate(overhang)).doubleValue()).isLessThan(1);
    browser.screenshot("long-names");
  }

  @Test
  void explainKeepsItsTextAndMarksAStaleAnswer() {
    browser.open(page + "#/explain");
    browser.find("textarea").clear();
    browser
        .find("textarea")
        .sendKeys(
            "{kind: Job, spec: {parallelism: 99, template: %s}}"
                .formatted(PodJson.of("p", 8).json()),
            Keys.chord(Keys.CONTROL, Keys.ENTER));
    browser.awaitText("#answer", "fits only in part", "of 99 pods");
    assertThat(browser.texts("#stale")).containsExactly("");

    fleet = Fixtures.fleet(List.of());
    browser.awaitText("#stale", "The cluster has changed");
    browser.press(" # mine");
    browser.awaitText("#stale", "The text has changed");
    browser.screenshot("explain-stale");

    browser.open(page + "#/explain");
    assertThat(browser.find("textarea").getDomProperty("value")).endsWith("}} # mine");
    browser.evaluate("sessionStorage.clear()");
  }

  @Test
  void eventsAreFilteredByWhatIsShownAndFitAPhone() {
    String event =
        """
      {"type": "io.gpuusher.pod.placed.v1", "time": "2030-01-01T00:00:00Z", "id": "hidden",
       "data": {"pod": {"namespace": "ml", "name": "training-run-with-a-long-name-%d"}, "gpus": %d, "node": "ip-10-0-1-23.us-west-2.compute.internal"}}""";
    events = IntStream.range(0, 200).mapToObj(at -> event.formatted(at, at == 7 ? 8 : 1)).toList();
    browser.resize(360, 800);
    browser.open(page + "#/events");
    List<String> cutOff = browser.overflowing();
    browser.screenshot("events-narrow");
    browser.resize(1280, 800);

    assertThat(cutOff).isEmpty();
    browser.press("/", "gpus");
    assertThat(browser.texts("tbody tr")).singleElement().asString().contains("8 GPUs on");
    browser.press(" hidden");
    browser.awaitText("main", "No recent event matches", "have been dropped");
  }

  @Test
  void waitingIsNewestFirstAndFilteredAndOutlastsTheService() {
    BiFunction<String, Integer, TrackedPod> pod =
        (name, second) ->
            Decoders.defaults()
                .tracker()
                .track(
                    Decoders.defaults()
                        .pods()
                        .decode(
                            Field.root(
                                PodJson.of(name, 1)
                                    .json()
                                    .set(
                                        "metadata",
                                        Api.yaml(
                                            "{name: %s, uid: %1$s, creationTimestamp: '2020-01-01T00:00:0%dZ'}"
                                                .formatted(name, second)))),
                            "ml"),
                    ClusterFacts.NONE);
    fleet =
        Fixtures.fleet(
            List.of(Fixtures.node("only-node").t4().build()),
            pod.apply("early", 1),
            pod.apply("late", 2));
    browser.open(page + "#/waiting");
    assertThat(browser.texts("section h2")).containsExactly("ml/late", "ml/early");
    browser.press("/", "earl");
    assertThat(browser.texts("section h2")).containsExactly("ml/early");
    browser.follow("Fleet");
    browser.awaitText(".tile", "only-node");

    server.close().await();
    browser.follow("Waiting");
    browser.awaitText("#trouble", "this is how things stood");
    browser.awaitText("section h2", "ml/late");
    browser.follow("Fleet");
    browser.awaitText(".tile", "only-node");
    browser.follow("Explain");
    browser.awaitText("button", "Explain");
    console.close();
    serve();
    browser.open(page);
  }

  @Test
  void textFromPodsAndNodesStaysText() {
    String markup = "<b id=x>bold</b>";
    Node node = Fixtures.node("n").product(markup).devices(Fleets.device(0, "", markup)).build();
    fleet = Fixtures.fleet(List.of(node), Fixtures.pod(markup).needs("features", "bf16").tracked());

    for (String view : List.of("fleet", "node/n", "waiting", "doctor")) {
      browser.open(page + "#/" + view);
      browser.awaitText("main", markup);
      assertThat(browser.texts("#x")).isEmpty();
    }
  }

  @Test
  void showsTheOddNodesAmongFiveThousandWithoutScrolling() {
    fleet = Fleets.large();
    browser.open(page);
    browser.screenshot("fleet-5000");

    assertThat(browser.texts("#allocated").get(0)).contains("of 30,400", "5,000 nodes");
    String bottom =
        "document.querySelector('.row.odd').getBoundingClientRect().bottom < innerHeight";
    assertThat(browser.evaluate(bottom)).isEqualTo(true);
    assertThat(browser.texts(".tile.odd")).hasSize(30);
    assertThat(browser.texts(".tile")).hasSizeLessThan(500);

    browser.follow("Show all 2,970");
    browser.awaitText(".row a", "Show fewer");
    assertThat(browser.texts(".tile")).hasSizeGreaterThan(3000);
    browser.press("/", "t4-799");
    assertThat(browser.texts(".tile .name")).containsExactly("t4-799");

    browser.follow("Waiting");
    browser.awaitText(
        "main", "2,000 GPU pods waiting", "ComputeCapabilityTooLow", "And 1,700 more");
    browser.press("/", "job-999");
    assertThat(browser.texts("main a[href^='#/pod/']")).containsExactly("default/job-999");
  }

  @Test
  void followsTheRealServiceAndSaysWhenItIsGone() {
    Sandbox sandbox = new Sandbox();
    String registry = sandbox.startRegistry().address();
    new Pusher(registry, "a", "")
        .image(Pusher.Format.OCI, "1", "amd64", List.of("CUDA_VERSION=12.2.0"));
    try (Stage stage = Stage.start(sandbox, "images: {registries: ['http://" + registry + "']}")) {
      browser.open(stage.usher().url("console") + "/#/events");
      stage.addNodes(NodeJson.t4("t4-a", 2));
      stage.place(PodJson.of("served", 1));
      stage.place(PodJson.of("refused", 1).needs("features", "bf16"));
      stage.api().delete(Api.PODS + "/served");
      browser.awaitText(
          "tbody",
          "node.changed",
          "1 GPU on t4-a",
          "pod.unschedulable",
          "capability 8.0",
          "of GPU time");
      browser.screenshot("events");

      browser.follow("Explain");
      browser.awaitText("button", "Explain");
      PodJson pasted = PodJson.of("pasted", 1).image(registry + "/a:1");
      browser
          .find("textarea")
          .sendKeys(pasted.json().toString(), Keys.chord(Keys.CONTROL, Keys.ENTER));
      browser.awaitText("#answer", "Pod pasted", "Fits", "t4-a", "12.2");
      assertThat(browser.errors()).isEmpty();

      stage.usher().process().kill();
      browser.awaitText("#trouble", "Lost the service");
      browser.screenshot("lost");

      stage.usher().start();
      browser.awaitText("#pulse", "Live");
      assertThat(browser.errors()).allMatch(error -> error.contains("Failed to load resource"));
    } finally {
      browser.open(page);
    }
  }
}
