package io.gpuusher.app.serve;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.scheduling.Nomination;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.scheduling.PlacementSettings;
import io.gpuusher.core.text.DataFile;
import io.gpuusher.extender.Extender;
import io.gpuusher.extender.PodStatusWriter;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.Listener;
import io.gpuusher.http.TlsFiles;
import io.gpuusher.webhook.Reviewer;
import io.gpuusher.webhook.Webhook;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClient;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.http.HttpClientResponse;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpResponseExpectation;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import java.io.ByteArrayInputStream;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.node.ObjectNode;

/**
 * Plays the API server and kube-scheduler for made-up pods, for {@link WarmUp}. The calls go to a
 * webhook and an extender of this class's own, on a loopback port. The extender sees a private copy
 * of some of the cluster's nodes, so no real answer, metric or event is affected.
 */
final class WarmUpCluster implements PodStatusWriter {
  /** The pods that wait behind the scheduler's current pod, so that some get nominations. */
  private static final int QUEUED = 50;

  /** The pods that stay bound, so that the nodes differ in their free GPUs. */
  private static final int BOUND = 300;

  /** More nodes would only make each pod slower, and compile nothing more. */
  private static final int NODES = 500;

  private static final String LOOPBACK = "127.0.0.1";
  private static final Endpoint ANY_PORT = new Endpoint(LOOPBACK, 0);

  private final Vertx vertx;
  private final ObjectNode template = template();
  private final Decoders decoders;
  private final FleetBuilder builder;
  private final Fleet cluster;
  private final HttpClient client;
  private volatile Fleet fleet;

  /** The listener and the client run until the caller closes {@code vertx}. */
  WarmUpCluster(
      Vertx vertx,
      Fleet cluster,
      Decoders decoders,
      Reviewer reviewer,
      PlacementSettings placement,
      @Nullable TlsFiles tls) {
    this.vertx = vertx;
    this.cluster = cluster;
    this.decoders = decoders;
    builder = new FleetBuilder(cluster.catalogue());
    builder.setCluster(cluster.cluster());
    cluster.gpuNodes().limit(NODES).forEach(state -> builder.putNode(state.node()));
    fleet = builder.snapshot();

    var meters = new SimpleMeterRegistry();
    var webhook = new Webhook(reviewer, meters);
    var extender =
        new Extender(
            () -> Optional.of(fleet),
            decoders,
            new Placement(
                new PlacementSettings(
                    0, placement.alwaysPack(), placement.groupLevels(), 0, Duration.ZERO),
                Clock.systemUTC()),
            this,
            meters);
    TlsFiles serving = tls == null ? null : new TlsFiles(tls.certFile(), tls.keyFile(), null);
    Listener listener =
        Listener.start(vertx, "warm-up", ANY_PORT, serving, 1, () -> routes(webhook, extender))
            .await();
    // The client calls only this process, and sends nothing that is worth protecting.
    client =
        vertx.createHttpClient(
            new HttpClientOptions()
                .setDefaultHost(LOOPBACK)
                .setDefaultPort(listener.port())
                .setSsl(serving != null)
                .setTrustAll(true)
                .setVerifyHost(false));
  }

  private Handler<HttpServerRequest> routes(Webhook webhook, Extender extender) {
    Router mutate = webhook.routes(vertx);
    Router others = extender.routes(vertx);
    return request -> ("/mutate".equals(request.path()) ? mutate : others).handle(request);
  }

  /** Returns the made-up pods on the private nodes. */
  Fleet fleet() {
    return fleet;
  }

  /** Admits the pod of this number, and schedules the one at the head of the queue. */
  void schedule(int number) {
    ObjectNode review = Json.object();
    ObjectNode request =
        review.putObject("request").put("uid", uid(number)).put("operation", "CREATE");
    request.put("namespace", "default").putObject("kind").put("group", "").put("kind", "Pod");
    request.set("object", pod(number));
    post("/mutate", review);
    watch(pod(number));
    if (number >= QUEUED) {
      filterAndBind(number - QUEUED);
    }
    remove(uid(number - QUEUED - BOUND));
  }

  private void filterAndBind(int number) {
    String nominated = fleet.pod(uid(number)).orElseThrow().pod().status().nominatedNode();
    String node =
        nominated.isEmpty() ? fleet.nodes().get(number % fleet.nodes().size()).name() : nominated;
    ObjectNode pod = pod(number);
    pod.withObject("/status").put("nominatedNodeName", nominated);
    ObjectNode call = Json.object().set("Pod", pod);
    call.putArray("NodeNames").add(node);
    post("/filter", call);

    pod.withObject("/spec").put("nodeName", node);
    pod.withArray("/status/conditions")
        .addObject()
        .put("type", "PodScheduled")
        .put("status", "True")
        .set("lastTransitionTime", pod.at("/metadata/creationTimestamp"));
    watch(pod);
  }

  @Override
  public void nominate(Nomination nomination) {
    ObjectNode pod = pod(Integer.parseInt(nomination.pod().resourceVersion()));
    pod.withObject("/status").put("nominatedNodeName", nomination.node());
    watch(pod);
  }

  @Override
  public void requestRetry(Pod pod) {
    // Every pod is bound, whatever the extender has answered.
  }

  /** Does what the watch does with a changed pod. */
  private synchronized void watch(ObjectNode object) {
    var bytes = new ByteArrayInputStream(Json.MAPPER.writeValueAsBytes(object));
    try (JsonParser parser = Json.storedParser(bytes)) {
      parser.nextToken();
      Pod pod = decoders.pods().decode(Field.root(PodDecoder.FIELDS.readStored(parser)));
      builder.putPod(decoders.tracker().track(pod, cluster.cluster()));
      fleet = builder.snapshot();
    }
  }

  private synchronized void remove(String uid) {
    builder.removePod(uid);
  }

  private void post(String path, ObjectNode body) {
    client
        .request(HttpMethod.POST, path)
        .compose(request -> request.send(Buffer.buffer(Json.MAPPER.writeValueAsBytes(body))))
        .expecting(HttpResponseExpectation.SC_OK)
        .compose(HttpClientResponse::body)
        .await();
  }

  /** Returns a waiting pod with one or two GPUs, whose resource version is its number. */
  private ObjectNode pod(int number) {
    ObjectNode pod = template.deepCopy();
    pod.withObject("/metadata")
        .put("name", uid(number))
        .put("uid", uid(number))
        .put("resourceVersion", Integer.toString(number));
    for (String amounts : List.of("requests", "limits")) {
      pod.withObject("/spec/containers/0/resources/" + amounts)
          .put(GpuResources.WHOLE, number % 3 == 0 ? "2" : "1");
    }
    return pod;
  }

  private static String uid(int number) {
    return "warm-up-" + number;
  }

  private static ObjectNode template() {
    String yaml = DataFile.text(WarmUpCluster.class, "warm-up-pod.yaml");
    var pod = (ObjectNode) Documents.parse(yaml).get(0).root().node();
    pod.withObject("/metadata/annotations")
        .put("gpu-usher.io/min-gpu-memory", "8Gi")
        .put(NeedsJson.ANNOTATION, NeedsJson.annotation(new Needs(List.of(), Mode.ENFORCE, "")));
    return pod;
  }
}
