package io.gpuusher.app.serve;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.PodLookups;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.reference.ReferenceReader;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.cluster.watch.FleetMetrics;
import io.gpuusher.controllers.failure.FailureController;
import io.gpuusher.controllers.failure.LessonStore;
import io.gpuusher.controllers.inspection.InspectionController;
import io.gpuusher.controllers.notice.PodNotices;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.insight.explain.ExplainService;
import io.gpuusher.insight.explain.Explainer;
import io.gpuusher.registry.hub.ModelCache;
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
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Wires the parts together, and starts them. */
final class Service {
  private static final Logger LOG = LoggerFactory.getLogger(Service.class);
  private static final int WEBHOOK_LOOPS = Math.min(4, Runtime.getRuntime().availableProcessors());

  /** Loops are dealt in turn, and each runs a thread only once it is used. */
  private static final int EVENT_LOOPS = 32;

  private Service() {}

  static Lifecycle start(Settings settings) {
    PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    new JvmMemoryMetrics().bindTo(meters);
    new UptimeMetrics().bindTo(meters);
    Vertx vertx = vertx(meters);
    KubernetesClient client = KubernetesClients.connect(vertx);
    Clock clock = Clock.systemUTC();
    ImageCache images = new ImageCache(vertx, settings.images(), meters);
    ModelCache models = new ModelCache(vertx, settings.hub(), meters, clock);
    NeedsResolver resolver =
        settings.resolver().withImages(images).withModels(models.isOn() ? models : ModelHub.NONE);
    PodLookups lookups = new PodLookups(images, models, resolver);
    Decoders readers = settings.readers(resolver);
    Admission admission = settings.admission(resolver);
    String namespace = settings.namespace(client);
    ClusterWatch watch =
        new ClusterWatch(client, readers, namespace, settings.schedulerLease(), clock);
    Lifecycle lifecycle = new Lifecycle(vertx, meters);
    Wiring wiring =
        new Wiring(
            settings, vertx, client, namespace, watch, readers, images, admission, meters, clock,
            lifecycle);

    var explainer = new Explainer(readers, admission, settings.extender().placement());
    var questions = new ExplainService(explainer, watch, lookups::lookUp, clock);
    lifecycle.onStop(questions);
    lifecycle.onStop(LoginChecks.start(vertx, settings.images(), meters));
    Webhook webhook =
        new Webhook(
            new Reviewer(
                readers.pods(),
                admission::decide,
                admission::confinesEphemeralContainers,
                watch,
                lookups::lookUp,
                questions::answer,
                settings.readConfigMaps() ? new ReferenceReader(client) : null),
            meters);
    lifecycle.listen(
        "webhook",
        settings.webhook(),
        settings.webhookTls(),
        WEBHOOK_LOOPS,
        () -> webhook.routes(vertx));
    ExtenderWiring.start(wiring);
    ConsoleWiring.start(wiring, explainer, lookups, EventsWiring.start(wiring));
    PodNotices notices = new PodNotices(client, watch, clock);
    watch.addListener(notices);
    watch.addListener(lookups);
    Runnable beforeScrape = FleetMetrics.register(watch, meters);
    var store = new LessonStore(client, namespace);
    var failures =
        new FailureController(
            settings.failures(),
            settings.events().settings().kafka().isOn(),
            store,
            images,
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
    lifecycle.onStop(notices);
    lifecycle.onStop(watch);

    var unused =
        watch
            .start()
            .thenAccept(
                fleet ->
                    LOG.atInfo()
                        .addKeyValue("nodes", fleet.nodes().size())
                        .addKeyValue("gpuPods", fleet.pods().size())
                        .log("ready"));
    lifecycle.listen(
        "ops",
        settings.ops(),
        null,
        1,
        () ->
            new OpsRoutes(
                    watch,
                    lifecycle,
                    () -> {
                      beforeScrape.run();
                      return meters.scrape();
                    })
                .routes(vertx));
    return lifecycle;
  }

  /** Counts HTTP answers by status alone: a caller chooses the method and the path. */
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
}
