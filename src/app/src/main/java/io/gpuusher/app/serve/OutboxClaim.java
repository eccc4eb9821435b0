package io.gpuusher.app.serve;

import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.format.json.Json;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/**
 * The flags that name this replica's PersistentVolumeClaim, and the code that enlarges it. The
 * replica has to do that itself, because a StatefulSet's claim templates are immutable.
 */
final class OutboxClaim {
  private static final Logger LOG = LoggerFactory.getLogger(OutboxClaim.class);

  @Option(
      names = "--outbox-claim",
      required = true,
      paramLabel = "NAME",
      description = "The PersistentVolumeClaim that holds this replica's outbox.")
  private String name = "";

  @Option(
      names = "--outbox-claim-size",
      required = true,
      paramLabel = "SIZE",
      converter = Size.class,
      description = "Enlarge it to this, such as 4Gi, if it is smaller.")
  private Quantity size = new Quantity("0");

  static final class Size implements ITypeConverter<Quantity> {
    @Override
    public Quantity convert(String text) {
      Quantity size = new Quantity(text);
      if (size.getNumericalAmount().signum() <= 0) {
        throw new IllegalArgumentException("expected a size such as 4Gi");
      }
      return size;
    }
  }

  /**
   * Raises the claim's request if it is too small. A failure is only logged, since the outbox works
   * on in the space that it has.
   */
  void enlarge(KubernetesClient client, String namespace) {
    var resource =
        client.resources(PersistentVolumeClaim.class).inNamespace(namespace).withName(name);
    try {
      Quantity requested = resource.require().getSpec().getResources().getRequests().get("storage");
      if (requested != null && requested.compareTo(size) < 0) {
        ObjectNode change = Json.object();
        change.withObject("/spec/resources/requests").put("storage", size.toString());
        resource.patch(PatchContext.of(PatchType.JSON_MERGE), change.toString());
        LOG.atInfo().addKeyValue("claim", name).addKeyValue("size", size).log("enlarged the claim");
      }
    } catch (KubernetesClientException e) {
      LOG.atWarn()
          .addKeyValue("claim", name)
          .addKeyValue("cause", KubernetesClients.explain(e))
          .log("cannot enlarge the claim");
    }
  }
}
