package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.cluster.workload.BuiltInWorkload;
import io.gpuusher.cluster.workload.KueueWorkload;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One GPU pod template of a {@link Manifest}, decoded into a {@link Pod}, with the claims and
 * ConfigMaps that the pod refers to. An object with several templates, such as a RayCluster, gives
 * several workloads.
 */
public final class Workload {
  private final SavedObject object;
  private final Template template;
  private final GpuResources resources;
  private final JsonNode json;
  private final Pod pod;
  private final Definitions definitions;
  private final List<JsonNode> claims;
  private final ReferencedObjects referenced;

  /**
   * Decodes the template. Throws {@link BadInput}, with the line, if the template is not a valid
   * pod.
   */
  Workload(
      SavedObject object,
      Template template,
      GpuResources resources,
      String namespace,
      Definitions definitions) {
    this(object, template, template.pod(), resources, namespace, definitions);
  }

  private Workload(
      SavedObject object,
      Template template,
      Field json,
      GpuResources resources,
      String namespace,
      Definitions definitions) {
    this.definitions = definitions;
    this.object = object;
    this.template = template;
    this.resources = resources;
    this.json = json.node();
    try {
      this.pod =
          BuiltInWorkload.podOf(
              new PodDecoder(resources).decode(json),
              kind(),
              object.namespace(namespace),
              object.name());
    } catch (BadInput e) {
      throw template.located(e);
    }
    this.claims = definitions.claimsOf(pod, namespace);
    this.referenced = definitions.referencedBy(pod, this.json, namespace);
  }

  Workload withoutAddedAffinity() {
    return new Workload(
        object,
        template,
        Field.root(new AddedAffinity(object, template).removeFrom(json)),
        resources,
        pod.namespace(),
        definitions);
  }

  /** Returns the whole object to which this template belongs, as Kueue sees it. */
  public KueueWorkload kueue() {
    return new KueueWorkload(kind(), object.field());
  }

  public String kind() {
    return object.kind();
  }

  /** Returns the pod as written, with the workload's name and namespace. */
  public Pod pod() {
    return pod;
  }

  /**
   * Returns the pod with its ConfigMaps and DRA claims resolved. The claims may turn out to request
   * no GPU.
   */
  public Pod podIn(Fleet fleet) {
    return new ClaimDecoder(resources)
        .resolve(
            kueue().queued(referenced.applyTo(pod, json), replicas()),
            claims,
            fleet.cluster().claims());
  }

  /** Returns the ConfigMaps that the pod names, from the files or the cluster. */
  public ReferencedObjects referenced() {
    return referenced;
  }

  /**
   * Returns the ResourceClaims and ResourceClaimTemplates that the pod names and the files define.
   */
  public List<JsonNode> claims() {
    return claims;
  }

  /** Returns how many of these pods run at once. */
  public int replicas() {
    return template.replicas().orElse(1);
  }

  /**
   * Returns a key that is equal for the templates of one object that run together and compete for
   * the same nodes, such as a master and its workers.
   */
  Object competitionKey() {
    return template.replicas().isEmpty()
        ? this
        : List.of(
            object.metadata().field().line(),
            kind(),
            pod.key(),
            pod.demand(),
            pod.spec().claims(),
            pod.annotations(),
            pod.spec().constraints(),
            NeedsResolver.imagesOf(pod));
  }

  /** Returns the pod as JSON. The caller must not modify it. */
  public JsonNode json() {
    return json;
  }

  /**
   * Returns where the template is in the file, such as {@code line 8, spec.template}, or empty text
   * for a Pod.
   */
  public String place() {
    Field origin = template.origin().field();
    if (origin.path().equals(object.field().path())) {
      return "";
    }
    String path = origin.path().substring(object.field().path().length());
    return "line " + origin.line() + ", " + (path.startsWith(".") ? path.substring(1) : path);
  }

  public List<String> warnings() {
    return Stream.concat(
            Stream.of(template.caveat()).filter(caveat -> !caveat.isEmpty()),
            mistakes().strayNeeds(pod).stream())
        .toList();
  }

  /**
   * Prefixes a message with a line number: that of the annotation whose key starts the message, or
   * else that of the template.
   */
  public String locate(String message) {
    LocatedValue annotation =
        mistakes().annotations().entrySet().stream()
            .filter(entry -> message.startsWith(entry.getKey() + ":"))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(template.origin());
    return annotation.linePrefix() + message;
  }

  SavedObject object() {
    return object;
  }

  TemplateMistakes mistakes() {
    return new TemplateMistakes(object, template);
  }

  Template template() {
    return template;
  }
}
