package io.gpuusher.app.config;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.FailureSettings;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.http.Endpoint;
import io.gpuusher.http.TlsFiles;
import io.gpuusher.registry.hub.HubSettings;
import io.gpuusher.registry.image.ImageSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The whole configuration.
 *
 * @param webhookTls null unless it is read for serving
 * @param readConfigMaps whether the ConfigMaps and the RayService that a GPU pod refers to are read
 * @param namespace where our Leases live; empty for that of the service account or the kubeconfig
 * @param cluster the name in the events' source
 * @param schedulerLease when not empty, pods are routed to our scheduler only while this Lease is
 *     fresh
 * @param shutdownDelay how long to go on serving, not ready, before draining
 */
public record Settings(
    Endpoint webhook,
    @Nullable TlsFiles webhookTls,
    Endpoint ops,
    ExtenderConfig extender,
    ConsoleConfig console,
    EventsConfig events,
    ImageSettings images,
    HubSettings hub,
    FailureSettings failures,
    GpuResources resources,
    AdmissionSettings admissionSettings,
    NeedsResolver resolver,
    NodeReader nodeReader,
    boolean readConfigMaps,
    String namespace,
    String cluster,
    String schedulerLease,
    Duration shutdownDelay) {
  /** {@code informed} is {@link #resolver}, with any images and models that are known. */
  public Decoders readers(NeedsResolver informed) {
    return Decoders.of(resources, nodeReader, informed).withFailures(failures);
  }

  public Admission admission(NeedsResolver informed) {
    return new Admission(admissionSettings, informed, nodeReader.catalogue());
  }

  public String namespace(KubernetesClient client) {
    return namespace.isEmpty() ? requireNonNullElse(client.getNamespace(), "default") : namespace;
  }
}
