package io.gpuusher.insight.manifest;

import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A ResourceQuota's limit on one extended resource, such as {@code requests.nvidia.com/gpu}. {@code
 * usher explain} uses it to report replicas that the API server would reject.
 */
public record GpuQuota(String namespace, String name, String resource, long hard, long used) {
  private static final String REQUESTS = "requests.";

  /**
   * Reads the limits on extended resources from a ResourceQuota. A quota with scopes is skipped,
   * because only some pods count against it. Throws {@link BadInput} for a malformed quota.
   */
  public static Stream<GpuQuota> of(Field quota, String defaultNamespace) {
    Field spec = quota.get("spec");
    if (!spec.get("scopes").items().isEmpty() || spec.get("scopeSelector").isPresent()) {
      return Stream.empty();
    }
    String namespace = quota.get("metadata").get("namespace").text();
    return spec.get("hard").keys().stream()
        .filter(key -> key.startsWith(REQUESTS) && key.contains("/"))
        .map(
            key ->
                new GpuQuota(
                    namespace.isEmpty() ? defaultNamespace : namespace,
                    quota.get("metadata").get("name").text(),
                    key.substring(REQUESTS.length()),
                    spec.get("hard").get(key).units(),
                    quota.get("status").get("used").get(key).units()));
  }

  /**
   * Returns the quotas as they will be once a manifest is applied. A quota of the manifest replaces
   * the limit of the cluster's quota of the same name, and keeps its usage.
   */
  public static List<GpuQuota> applied(List<GpuQuota> existing, List<GpuQuota> coming) {
    Map<List<String>, GpuQuota> quotas = new LinkedHashMap<>();
    Stream.concat(existing.stream(), coming.stream())
        .forEach(
            it ->
                quotas.merge(
                    List.of(it.namespace, it.name, it.resource),
                    it,
                    (old, next) ->
                        new GpuQuota(it.namespace, it.name, it.resource, next.hard, old.used)));
    return List.copyOf(quotas.values());
  }

  public GpuQuota unused() {
    return new GpuQuota(namespace, name, resource, hard, 0);
  }

  public boolean appliesTo(Pod pod) {
    return namespace.equals(pod.namespace()) && pod.demand().asWritten().containsKey(resource);
  }

  /**
   * Returns how many more copies of the pod fit in the quota. The quota must {@link #appliesTo
   * apply to} the pod.
   */
  public long allows(Pod pod) {
    return Math.max(0, hard - used) / pod.demand().asWritten().getOrDefault(resource, 1L);
  }

  public String describe() {
    return Text.plain(
        "the ResourceQuota "
            + name
            + " allows "
            + hard
            + " "
            + resource
            + (used == 0 ? "" : ", with " + used + " in use"),
        400);
  }
}
