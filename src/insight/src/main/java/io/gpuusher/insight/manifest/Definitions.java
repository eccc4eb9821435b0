package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodClaim;
import io.gpuusher.format.json.BadInput;
import java.io.BufferedReader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * What the files of one command define for their workloads: runtimes, RuntimeClasses, quotas,
 * claims and ConfigMaps.
 */
public final class Definitions {
  private static final Pattern KINDS =
      Pattern.compile(
          "(?:Serving|Training)Runtime|RuntimeClass|ResourceQuota|ResourceClaim|ConfigMap|RayService");

  private final List<SavedObject> objects = new ArrayList<>();
  private final Map<Reference, List<SavedObject>> referable = new HashMap<>();
  private final @Nullable BiFunction<String, Reference, Optional<JsonNode>> cluster;

  /** For files that stand alone. */
  public Definitions() {
    this((namespace, reference) -> Optional.empty());
  }

  /**
   * {@code cluster} gives what a pod refers to and the files lack. With null no ConfigMap is read
   * at all, as under {@code readConfigMaps: false}.
   */
  public Definitions(@Nullable BiFunction<String, Reference, Optional<JsonNode>> cluster) {
    this.cluster = cluster;
  }

  /** Throws {@link BadInput}. */
  public Definitions add(String text) {
    // Most files define none, and need no second reading.
    if (KINDS.matcher(text).find()) {
      SavedObject.read(
          new BufferedReader(new StringReader(text)),
          object -> {
            Reference.Kind kind = Reference.Kind.named(object.kind()).orElse(null);
            if (kind != null) {
              referable
                  .computeIfAbsent(new Reference(kind, object.name()), it -> new ArrayList<>())
                  .add(object);
            } else if (KINDS.matcher(object.kind()).find()) {
              objects.add(object);
            }
          });
    }
    return this;
  }

  /** Those of this kind, and of its variant for the whole cluster. */
  Stream<SavedObject> of(String kind) {
    return objects.stream()
        .filter(it -> it.kind().equals(kind) || it.kind().equals("Cluster" + kind));
  }

  /**
   * The claims and templates that a pod names. {@code namespace} is that of those that name none.
   */
  List<JsonNode> claimsOf(Pod pod, String namespace) {
    List<PodClaim> named = pod.spec().claims();
    return Stream.concat(
            of(ClaimDecoder.CLAIM)
                .filter(
                    it -> named.stream().anyMatch(claim -> claim.claimName().equals(it.name()))),
            of(ClaimDecoder.TEMPLATE)
                .filter(
                    it -> named.stream().anyMatch(claim -> claim.templateName().equals(it.name()))))
        .filter(it -> it.namespace(namespace).equals(pod.namespace()))
        .map(it -> it.field().node())
        .toList();
  }

  /** What a pod refers to. {@code namespace} is that of the objects that name none. */
  ReferencedObjects referencedBy(Pod pod, JsonNode json, String namespace) {
    BiFunction<String, Reference, Optional<JsonNode>> stored = cluster;
    if (stored == null) {
      return ReferencedObjects.NONE;
    }
    return ReferencedObjects.read(
        pod,
        json,
        reference ->
            referable.getOrDefault(reference, List.of()).stream()
                .filter(it -> it.namespace(namespace).equals(pod.namespace()))
                .reduce((earlier, later) -> later)
                .map(it -> it.field().node())
                .or(() -> stored.apply(pod.namespace(), reference)));
  }

  public List<String> runtimeClasses() {
    return of("RuntimeClass").map(SavedObject::name).toList();
  }

  /** {@code namespace} is that of those that name none. Throws {@link BadInput}. */
  public List<GpuQuota> quotas(String namespace) {
    return of("ResourceQuota").flatMap(it -> GpuQuota.of(it.field(), namespace)).toList();
  }
}
