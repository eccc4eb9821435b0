package io.gpuusher.app.serve;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.PodLookups;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.ExtenderConfig;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.reference.ReferenceReader;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.cluster.watch.FleetMetrics;
import io.gpuusher.console.Console;
import io.gpuusher.console.Sources;
import io.gpuusher.controllers.failure.FailureController;
import io.gpuusher.controllers.failure.LessonStore;
import io.gpuusher.controllers.failure.RegistryTags;
import io.gpuusher.controllers.inspection.InspectionController;
import io.gpuusher.controllers.notice.PodNotices;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.core.workload.image.InspectedImages;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.events.EventStream;
import io.gpuusher.events.RecentEvents;
import io.gpuusher.extender.Extender;
import io.gpuusher.extender.PodStatusPatcher;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.explain.ExplainService;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.registry.hub.ModelCache;
import io.gpuusher.registry.image.GpuArchitectures;
import io.gpuusher.registry.image.ImageCache;
import io.gpuusher.registry.image.LoginChecks;
import io.gpuusher.webhook.Reviewer;
import io.gpuusher.webhook.Webhook;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Vertx;
import io.vertx.micrometer.Label;
import io.vertx.micrometer.MetricsDomain;
import io.vertx.micrometer.MicrometerMetricsFactory;
import io.vertx.micrometer.MicrometerMetricsOptions;
import java.time.Clock;
import java.util.EnumSet;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds the parts of {@code usher serve} from the settings and starts them, each in one method.
 */
final class Service {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final int WEBHOOK_LOOPS = Math.min(4, Runtime.getRuntime().availableProcessors());

  /**
   * Vert.x assigns event loops in round-robin order, so a large pool keeps listeners from sharing
   * one. An unused loop starts no thread.
   */
  private static final int EVENT_LOOPS = 32;

  private final Clock clock = Clock.systemUTC();
  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final Settings settings;
  private final Vertx vertx;
  private final KubernetesClient client;
  private final String namespace;
  private final ImageCache images;
  private final PodLookups lookups;
  private final Decoders decoders;
  private final Admission admission;
  private final Explainer explainer;
  private final ClusterWatch watch;
  private final Lifecycle lifecycle;

  /** Builds what several parts share. */
  private Service(Settings settings) {
    this.settings = settings;
    vertx = vertx(meters);
    client = KubernetesClients.connect(vertx);
    namespace = settings.namespace(client);
    images = new ImageCache(vertx, settings.images(), meters);
    var models = new ModelCache(vertx, settings.hub(), meters, clock);
    NeedsResolver resolver =
        settings.resolver().withImages(images).withModels(models.isOn() ? models : ModelHub.NONE);
    lookups = new PodLookups(images, new GpuArchitectures(), models, resolver);
    decoders = settings.readers(resolver);
    admission = settings.admission(resolver);
    explainer = new Explainer(decoders, admission, settings.extender().placement());
    watch = new ClusterWatch(client, decoders, namespace, settings.schedulerLease(), clock);
    images.useStoredInspections(this::storedInspections);
    lifecycle = new Lifecycle(vertx, meters);
  }

  /**
   * Starts the service, and returns the means to stop it. The watch starts after all the parts that
   * listen to it, and so is closed before them.
   */
  static Lifecycle start(Settings settings) {
    var service = new Service(settings);
    service.startWebhook();
    service.startExtender();
    service.startConsole(service.startEvents());
    service.startControllers();
    service.startWatch();
    service.startOps();
    return service.lifecycle;
  }

  private void startWebhook() {
    var questions = new ExplainService(explainer, watch, lookups::lookUp, clock);
    lifecycle.onStop(questions);
    lifecycle.onStop(LoginChecks.start(vertx, settings.images(), meters));
    var reviewer =
        new Reviewer(
            decoders.pods(),
            admission::decide,
            admission::confinesEphemeralContainers,
            watch,
            lookups::lookUp,
            questions::answer,
            settings.readConfigMaps() ? new ReferenceReader(client) : null);
    var webhook = new Webhook(reviewer, meters);
    lifecycle.listen(
        "webhook",
        settings.webhook(),
        settings.webhookTls(),
        WEBHOOK_LOOPS,
        () -> webhook.routes(vertx));
  }

  private void startExtender() {
    ExtenderConfig config = settings.extender();
    watch.watchVolumesFrom(config.placement().nominationMinNodes());
    var extender =
        new Extender(
            watch,
            decoders,
            new Placement(config.placement(), clock),
            new PodStatusPatcher(client, clock, meters),
            meters);
    lifecycle.listen("extender", config.endpoint(), config.tls(), 1, () -> extender.routes(vertx));
  }

  /** Starts the event stream, and returns its latest events for the console. */
  private RecentEvents startEvents() {
    if (publishesToKafka()) {
      watch.paceForBilling();
    }
    var recentEvents = new RecentEvents();
    var services =
        new EventStream.Services(
            vertx, client, settings.cluster(), namespace, watch.podWatchLength(), meters, clock);
    var stream = new EventStream(settings.events().settings(), services, recentEvents);
    watch.addListener(stream.listener());
    lifecycle.onStop(stream);
    stream.start();
    return recentEvents;
  }

  private void startConsole(RecentEvents events) {
    var doctor = new Doctor(decoders.resolver(), settings.admissionSettings(), images);
    var sources =
        new Sources(
            watch,
            watch::isConnected,
            settings.resources(),
            explainer,
            lookups::lookUp,
            doctor,
            events::newestFirst,
            clock);
    var console = new Console(sources, settings.console().hosts());
    lifecycle.onStop(console);
    lifecycle.listen(
        "console", settings.console().endpoint(), null, 1, () -> console.routes(vertx));
  }

  private void startControllers() {
    var notices = new PodNotices(client, watch, clock);
    watch.addListener(notices);
    lifecycle.onStop(notices);

    var store = new LessonStore(client, namespace);
    var failures =
        new FailureController(
            settings.failures(),
            publishesToKafka(),
            store,
            new RegistryTags(images),
            watch,
            meters,
            clock);
    failures.start();
    lifecycle.onStop(failures);

    if (settings.images().inspect()) {
      var inspections = new InspectionController(images, store, watch, meters, clock);
      inspections.start();
      lifecycle.onStop(inspections);
    }
  }

  private void startWatch() {
    watch.addListener(lookups);
    lifecycle.onStop(watch);
    var warmUp = new WarmUp(watch, this::warmUpCluster);
    lifecycle.onStop(warmUp);
    var unused = watch.start().thenAccept(fleet -> onReady(fleet, warmUp));
  }

  private void onReady(Fleet fleet, WarmUp warmUp) {
    LOG.atInfo()
        .addKeyValue("nodes", fleet.nodes().size())
        .addKeyValue("gpuPods", fleet.pods().size())
        .log("ready");
    if (fleet.gpuNodes().count() >= WarmUp.LEAST_GPU_NODES
        && settings.resources().includes(GpuResources.WHOLE)) {
      warmUp.start();
    }
  }

  /** The warm-up's webhook looks nothing up, since its pods are made up. */
  private WarmUpCluster warmUpCluster(Vertx itsOwn) {
    var reviewer =
        new Reviewer(
            decoders.pods(),
            admission::decide,
            admission::confinesEphemeralContainers,
            watch,
            (pod, current) -> CompletableFuture.completedFuture(null),
            (namespace, question) -> CompletableFuture.completedFuture(""));
    return new WarmUpCluster(
        itsOwn,
        watch.current().orElseThrow(),
        decoders,
        reviewer,
        settings.extender().placement(),
        settings.webhookTls());
  }

  private void startOps() {
    new JvmMemoryMetrics().bindTo(meters);
    new UptimeMetrics().bindTo(meters);
    Runnable beforeScrape =
        FleetMetrics.register(watch, settings.admissionSettings().tolerations(), meters);
    var ops =
        new OpsRoutes(
            watch,
            lifecycle,
            () -> {
              beforeScrape.run();
              return meters.scrape();
            });
    lifecycle.listen("ops", settings.ops(), null, 1, () -> ops.routes(vertx));
  }

  private boolean publishesToKafka() {
    return settings.events().settings().kafka().isOn();
  }

  /**
   * Creates Vert.x with HTTP metrics that are labelled by status code only. Callers choose the
   * method and the path, so those labels would allow any number of series.
   */
  private static Vertx vertx(MeterRegistry meters) {
    MicrometerMetricsOptions metrics =
        new MicrometerMetricsOptions().setEnabled(true).setLabels(EnumSet.of(Label.HTTP_CODE));
    EnumSet.complementOf(EnumSet.of(MetricsDomain.HTTP_SERVER))
        .forEach(metrics::addDisabledMetricsCategory);
    return Runtimes.builder(
            Runtimes.options().setEventLoopPoolSize(EVENT_LOOPS).setMetricsOptions(metrics))
        .withMetrics(new MicrometerMetricsFactory(meters))
        .build();
  }

  private InspectedImages storedInspections() {
    return watch
        .current()
        .map(fleet -> fleet.cluster().lessons().images())
        .orElse(InspectedImages.NONE);
  }
}
