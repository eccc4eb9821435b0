package io.gpuusher.insight.manifest;

import io.gpuusher.cluster.decode.ClaimDecoder;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.reference.ReferencedObjects;
import io.gpuusher.cluster.workload.BuiltInWorkload;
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

/** One GPU pod template of a manifest. */
public final class Workload {
  private final SavedObject object;
  private final Template template;
  private final GpuResources resources;
  private final JsonNode json;
  private final Pod pod;
  private final Definitions definitions;
  private final List<JsonNode> claims;
  private final ReferencedObjects referenced;

  /** Throws {@link BadInput}. */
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

  public String kind() {
    return object.kind();
  }

  /** It has the workload's name and namespace. */
  public Pod pod() {
    return pod;
  }

  /** The same with what its ConfigMaps say, and with the GPUs of its claims, which may be none. */
  public Pod podIn(Fleet fleet) {
    return new ClaimDecoder(resources)
        .resolve(referenced.applyTo(pod, json), claims, fleet.cluster().claims());
  }

  /** The ConfigMaps that it names, from the files or the cluster. */
  public ReferencedObjects referenced() {
    return referenced;
  }

  /** The claims and templates that it names and that the files define. */
  public List<JsonNode> claims() {
    return claims;
  }

  /** How many of its pods run at once. */
  public int replicas() {
    return template.replicas().orElse(1);
  }

  /**
   * Equal for the templates of one object that run together and want the same nodes, such as a
   * master and its workers.
   */
  Object likeness() {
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

  /** The pod as JSON. Not to be changed. */
  public JsonNode json() {
    return json;
  }

  /** Such as {@code line 8, spec.template}; empty for a Pod. */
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
            oversights().strayNeeds(pod).stream())
        .toList();
  }

  /** Puts the line before a message that starts with the key of one of its annotations. */
  public String locate(String message) {
    LocatedValue annotation =
        oversights().annotations().entrySet().stream()
            .filter(entry -> message.startsWith(entry.getKey() + ":"))
            .map(Map.Entry::getValue)
            .findFirst()
            .orElse(template.origin());
    return annotation.lead() + message;
  }

  SavedObject object() {
    return object;
  }

  TemplateMistakes oversights() {
    return new TemplateMistakes(object, template);
  }

  Template template() {
    return template;
  }
}
