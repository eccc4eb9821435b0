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
 * The whole configuration, as {@link SettingsFile} reads it for the service and the commands.
 *
 * @param webhookTls null unless {@code usher serve} read the settings
 * @param readConfigMaps whether the ConfigMaps and the RayService that a GPU pod refers to are read
 * @param namespace the namespace of Usher's Leases; if empty, that of the service account or the
 *     kubeconfig
 * @param cluster the cluster's name in the source field of events
 * @param schedulerLease when not empty, pods are routed to the bundled scheduler only while this
 *     Lease is fresh
 * @param shutdownDelay how long the service goes on answering after SIGTERM, while it reports not
 *     ready, before it drains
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
  /**
   * Returns the decoders of Kubernetes objects for these settings.
   *
   * @param informed {@link #resolver}, extended with any caches of images and models
   */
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
