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
 * The objects that the files of one command define for their workloads to use: serving and training
 * runtimes, RuntimeClasses, quotas, DRA claims and ConfigMaps. All files are added before any
 * workload is read, so a workload can refer to an object in another file.
 */
public final class Definitions {
  private static final Pattern KINDS =
      Pattern.compile(
          "(?:Serving|Training)Runtime|RuntimeClass|ResourceQuota|ResourceClaim|ConfigMap|RayService");

  private final List<SavedObject> objects = new ArrayList<>();
  private final Map<Reference, List<SavedObject>> referable = new HashMap<>();
  private final @Nullable BiFunction<String, Reference, Optional<JsonNode>> cluster;

  /** Creates definitions for files that are read without a cluster. */
  public Definitions() {
    this((namespace, reference) -> Optional.empty());
  }

  /**
   * Creates definitions that call {@code cluster}, with a namespace and a reference, for an object
   * that a pod names and the files lack. If {@code cluster} is null, no ConfigMap is read even from
   * the files, which matches {@code readConfigMaps: false}.
   */
  public Definitions(@Nullable BiFunction<String, Reference, Optional<JsonNode>> cluster) {
    this.cluster = cluster;
  }

  /**
   * Adds the definitions in one file's text. Throws {@link BadInput} if the text cannot be parsed.
   */
  public Definitions add(String text) {
    // Most files define none of these kinds, and this search saves parsing them twice.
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

  /**
   * Returns the objects of this kind and of its cluster-scoped variant, such as ServingRuntime and
   * ClusterServingRuntime.
   */
  Stream<SavedObject> of(String kind) {
    return objects.stream()
        .filter(it -> it.kind().equals(kind) || it.kind().equals("Cluster" + kind));
  }

  /**
   * Returns the ResourceClaims and ResourceClaimTemplates that the pod names. {@code namespace} is
   * the default for objects that state none.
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

  /**
   * Returns the objects that the pod refers to, from the files or else from the cluster. {@code
   * namespace} is the default for objects that state none.
   */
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

  /**
   * Returns the GPU quotas of the files. {@code namespace} is the default for quotas that state
   * none. Throws {@link BadInput} for a malformed quota.
   */
  public List<GpuQuota> quotas(String namespace) {
    return of("ResourceQuota").flatMap(it -> GpuQuota.of(it.field(), namespace)).toList();
  }
}
