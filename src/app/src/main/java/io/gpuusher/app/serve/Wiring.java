package io.gpuusher.app.serve;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.watch.ClusterWatch;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.registry.image.ImageCache;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Vertx;
import java.time.Clock;

/**
 * What each part of the service is built from. The watch has not started yet, so a part may still
 * add a listener to it.
 */
record Wiring(
    Settings settings,
    Vertx vertx,
    KubernetesClient client,
    String namespace,
    ClusterWatch watch,
    Decoders readers,
    ImageCache images,
    Admission admission,
    MeterRegistry meters,
    Clock clock,
    Lifecycle lifecycle) {}
