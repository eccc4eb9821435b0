package io.gpuusher.app.explain;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.LiveFleet;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.insight.manifest.DetailsReader;
import io.gpuusher.insight.manifest.GpuQuota;
import io.gpuusher.insight.manifest.Inventory;
import java.net.HttpURLConnection;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * The cluster that the kubeconfig names. It is read once, with the same watch code that the service
 * uses.
 */
record LiveClusterSource(KubernetesClient client, Settings settings, Decoders readers)
    implements ClusterSource {
  @Override
  public Fleet fleet(Collection<String> assumedClasses) {
    return LiveFleet.read(client, settings, readers, "--nodes FILE needs none");
  }

  @Override
  public boolean hasOnlyNodes() {
    return false;
  }

  @Override
  public Instant time() {
    return Instant.now();
  }

  @Override
  public String namespace() {
    return requireNonNullElse(client.getNamespace(), "default");
  }

  @Override
  public List<GpuQuota> quotas(String namespace) {
    List<GpuQuota> quotas = new ArrayList<>();
    new ApiClient(client)
        .listIfAllowed(
            ApiClient.namespaced(namespace, "resourcequotas"),
            it -> GpuQuota.of(it, namespace).forEach(quotas::add));
    return quotas;
  }

  @Override
  public Optional<JsonNode> referenced(String namespace, Reference reference) {
    return new ApiClient(client).getIfAllowed(reference.pathIn(namespace)).map(Field::node);
  }

  @Override
  public Inventory inventory(Consumer<String> note) {
    var inventory = new Inventory(readers.pods());
    BiConsumer<String, String> list =
        (kind, group) -> {
          String resource = kind.toLowerCase(Locale.ROOT) + "s";
          if (!new ApiClient(client)
              .listIfAllowed(group + "/v1/" + resource, it -> inventory.add(kind, it))) {
            note.accept("you may not list " + resource + ", so they are not checked");
          }
        };
    new TreeMap<>(BuiltInWorkload.GROUPS)
        .forEach((kind, group) -> list.accept(kind, "/apis/" + group));
    list.accept("Pod", "/api");
    return inventory;
  }

  @Override
  public ClusterDetails details(Fleet fleet, Consumer<String> note) {
    var reader = new DetailsReader(readers.resources());
    new TreeMap<>(DetailsReader.COLLECTIONS)
        .forEach(
            (kind, path) -> {
              if (!new ApiClient(client).listIfAllowed(path, it -> reader.add(kind, it))) {
                note.accept("you may not list " + kind + "s, so moves are planned without them");
              }
            });
    return reader.details(fleet);
  }

  @Override
  public JsonNode pod(String namespace, String name) {
    ApiResponse pod =
        new ApiClient(client).send(ApiRequest.get(ApiClient.namespaced(namespace, "pods/" + name)));
    if (pod.status() == HttpURLConnection.HTTP_NOT_FOUND) {
      throw new BadInput("there is no pod " + name + " in the namespace " + namespace);
    }
    return pod.orThrow().body();
  }
}
