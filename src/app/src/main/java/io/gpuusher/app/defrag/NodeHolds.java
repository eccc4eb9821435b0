package io.gpuusher.app.defrag;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.ApiClient;
import io.gpuusher.cluster.client.ApiRequest;
import io.gpuusher.cluster.client.ApiResponse;
import io.gpuusher.core.defrag.Hold;
import io.gpuusher.core.pod.Taint;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import java.net.HttpURLConnection;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Sets and removes the {@link Hold} taints of one plan. The methods are synchronized because Ctrl-C
 * closes this object from a shutdown hook, after which the command may neither taint nor evict.
 */
final class NodeHolds implements AutoCloseable {
  private static final String NODES = "/api/v1/nodes";
  private static final int ATTEMPTS = 10;
  private static final Fields FIELDS =
      Fields.of()
          .and("metadata", Fields.of("name", "resourceVersion"))
          .and("spec", Fields.of("taints"));

  private final ApiClient api;
  private final Hold hold;
  private final Set<String> held = new LinkedHashSet<>();
  private boolean closed;

  NodeHolds(ApiClient api, Hold hold) {
    this.api = api;
    this.hold = hold;
  }

  /**
   * Holds exactly these nodes, and returns whether that changed anything. A taint that somebody has
   * removed meanwhile is set again.
   */
  synchronized boolean holdOnly(Collection<String> nodes) {
    requireOpen();
    Set<String> before = Set.copyOf(held);
    boolean tainted = false;
    for (String node : nodes) {
      // The node is noted first, because a request that times out may still have taken effect.
      held.add(node);
      tainted |= change(api, node, taints -> with(hold, taints));
    }
    before.stream().filter(node -> !nodes.contains(node)).forEach(this::release);
    return tainted || !held.equals(before);
  }

  /** Gives a held node a hold that no other node has, and returns that for a pod to tolerate. */
  synchronized Hold singleOut(String node) {
    requireOpen();
    change(api, node, taints -> with(hold.forReturn(), taints));
    return hold.forReturn();
  }

  /** Returns the hold that {@link #holdOnly} sets. */
  Hold hold() {
    return hold;
  }

  /** Sends a request that is safe only while the nodes are held, such as an eviction. */
  synchronized ApiResponse sendWhileHeld(ApiRequest request) {
    requireOpen();
    return api.send(request);
  }

  /** Returns a patch that lets a pod past a hold. Tolerations may be added to any pod. */
  static ObjectNode toleration(Hold hold, JsonNode pod) {
    ObjectNode patch = Json.object();
    patch.putObject("metadata").set("resourceVersion", pod.at("/metadata/resourceVersion"));
    ArrayNode tolerations = patch.withArray("/spec/tolerations");
    pod.at("/spec/tolerations").forEach(tolerations::add);
    tolerations.add(json(hold));
    return patch;
  }

  /**
   * Removes the taints from all nodes. It tries every node before it throws for one that failed.
   */
  @Override
  public synchronized void close() {
    closed = true;
    String failure = "";
    for (String node : List.copyOf(held)) {
      try {
        release(node);
      } catch (Stopped | KubernetesClientException e) {
        failure = String.valueOf(e.getMessage());
      }
    }
    if (!held.isEmpty()) {
      throw new Stopped(
          "the taint %s is still on %s (%s); run usher defrag --release"
              .formatted(Hold.KEY, Phrases.some(held, 4), failure));
    }
  }

  /** Returns the holds of the whole cluster, by node. */
  static Map<String, List<Hold>> find(ApiClient api) {
    Map<String, List<Hold>> found = new TreeMap<>();
    api.withFields(FIELDS)
        .list(
            NODES,
            "",
            node -> {
              List<Hold> holds =
                  node.node()
                      .at("/spec/taints")
                      .valueStream()
                      .flatMap(it -> holdOf(it).stream())
                      .toList();
              if (!holds.isEmpty()) {
                found.put(node.get("metadata").get("name").text(), holds);
              }
            })
        .orThrow();
    return found;
  }

  /** Removes the matching holds from every node, whoever set them, and returns those nodes. */
  static List<String> releaseAll(ApiClient api, Predicate<Hold> which) {
    List<String> nodes =
        find(api).entrySet().stream()
            .filter(it -> it.getValue().stream().anyMatch(which))
            .map(Map.Entry::getKey)
            .toList();
    nodes.forEach(node -> remove(api, node, which));
    return nodes;
  }

  private void release(String node) {
    remove(api, node, this::isOwn);
    held.remove(node);
  }

  private void requireOpen() {
    if (closed) {
      throw new Stopped("the command was interrupted");
    }
  }

  private boolean isOwn(Hold other) {
    return other.equals(hold) || other.equals(hold.forReturn());
  }

  /** Returns the taints with {@code wanted} as their only hold. */
  private List<JsonNode> with(Hold wanted, List<JsonNode> taints) {
    List<Hold> present = taints.stream().flatMap(it -> holdOf(it).stream()).toList();
    if (present.contains(wanted)) {
      return taints;
    }
    if (!present.stream().allMatch(this::isOwn)) {
      throw new Stopped("another usher defrag --apply holds a node that this plan needs");
    }
    return Stream.concat(
            taints.stream().filter(it -> holdOf(it).isEmpty()), Stream.of(json(wanted)))
        .toList();
  }

  private static ObjectNode json(Hold hold) {
    Taint taint = hold.taint();
    return Json.object()
        .put("key", taint.key())
        .put("value", taint.value())
        .put("effect", taint.effect());
  }

  private static void remove(ApiClient api, String node, Predicate<Hold> which) {
    change(
        api,
        node,
        taints -> taints.stream().filter(it -> holdOf(it).filter(which).isEmpty()).toList());
  }

  /**
   * Replaces the node's taints, and returns whether they changed. The resource version keeps a
   * concurrent change from being lost.
   */
  private static boolean change(ApiClient api, String node, UnaryOperator<List<JsonNode>> change) {
    String path = NODES + "/" + node;
    for (int attempt = 1; ; attempt++) {
      ApiResponse read = api.withFields(FIELDS).send(ApiRequest.get(path));
      if (read.status() == HttpURLConnection.HTTP_NOT_FOUND) {
        return false;
      }
      List<JsonNode> before = read.orThrow().body().at("/spec/taints").valueStream().toList();
      List<JsonNode> after = change.apply(before);
      if (after.equals(before)) {
        return false;
      }
      ObjectNode patch = Json.object();
      patch
          .putObject("metadata")
          .set("resourceVersion", read.body().at("/metadata/resourceVersion"));
      patch.withArray("/spec/taints").addAll(after);
      ApiResponse answer = api.send(ApiRequest.mergePatch(path, patch).metadataOnly());
      if (answer.isOk()) {
        return true;
      }
      if (answer.status() != HttpURLConnection.HTTP_CONFLICT || attempt == ATTEMPTS) {
        throw new Stopped("the taints of " + node + " cannot be changed: " + answer.message());
      }
    }
  }

  private static Optional<Hold> holdOf(JsonNode taint) {
    return Hold.of(new Taint(taint.path("key").asString(""), taint.path("value").asString(""), ""));
  }
}
