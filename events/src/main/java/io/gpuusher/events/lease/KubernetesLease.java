package io.gpuusher.events.lease;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.RequestConfig;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import java.net.HttpURLConnection;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;

/**
 * Reads and writes the Lease {@code gpu-usher-events} in the API server. Only one thread may use
 * this class.
 */
public final class KubernetesLease implements LeaseStore {
  public static final String NAME = "gpu-usher-events";

  private final KubernetesClient client;
  private final String namespace;
  private final InstantSource clock;
  private @Nullable Lease read;

  public KubernetesLease(KubernetesClient client, String namespace, InstantSource clock) {
    // A request on a dead connection must not block for much longer than the Lease lasts.
    RequestConfig patience =
        new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
            .withRequestTimeout(5000)
            .withRequestRetryBackoffLimit(0)
            .build();
    this.client = client.newClient(patience).adapt(KubernetesClient.class);
    this.namespace = namespace;
    this.clock = clock;
  }

  @Override
  public LeaseState read() {
    read = client.resources(Lease.class).inNamespace(namespace).withName(NAME).get();
    return read == null ? LeaseState.ABSENT : LeaseCodec.decode(read);
  }

  @Override
  public boolean write(LeaseState state) {
    Lease base =
        read != null
            ? read
            : new LeaseBuilder().withNewMetadata().withName(NAME).endMetadata().build();
    var lease =
        client
            .resources(Lease.class)
            .inNamespace(namespace)
            .resource(LeaseCodec.encode(state, base, clock.instant()));
    try {
      read = read == null ? lease.create() : lease.update();
      return true;
    } catch (KubernetesClientException e) {
      if (e.getCode() == HttpURLConnection.HTTP_CONFLICT) {
        return false;
      }
      throw e;
    }
  }
}
