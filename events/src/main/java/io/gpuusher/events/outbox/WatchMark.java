package io.gpuusher.events.outbox;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A point in the cluster's history that every replica can recognise.
 *
 * @param pods the resource version reached on the pod watch, 0 for none
 * @param podsDigest a hash of the pods that exist there and how far each has come. A list does not
 *     say at which version a missing object went; equal digests show that another replica knows.
 * @param watchedUntil the time up to which every change was seen; the epoch when unknown
 */
public record WatchMark(
    long pods, long nodes, long podsDigest, long nodesDigest, Instant watchedUntil) {
  public static final WatchMark NONE = new WatchMark(0, 0, 0, 0, Instant.EPOCH);

  public long position(WatchedKind kind) {
    return kind == WatchedKind.PODS ? pods : nodes;
  }

  public long digest(WatchedKind kind) {
    return kind == WatchedKind.PODS ? podsDigest : nodesDigest;
  }

  public WatchMark at(WatchedKind kind, long position, long digest) {
    return kind == WatchedKind.PODS
        ? new WatchMark(position, nodes, digest, nodesDigest, watchedUntil)
        : new WatchMark(pods, position, podsDigest, digest, watchedUntil);
  }

  public WatchMark until(Instant time) {
    return new WatchMark(pods, nodes, podsDigest, nodesDigest, time);
  }

  public ObjectNode toJson() {
    return Json.object()
        .put("pods", pods)
        .put("nodes", nodes)
        .put("podsDigest", Long.toHexString(podsDigest))
        .put("nodesDigest", Long.toHexString(nodesDigest))
        .put("watchedUntil", watchedUntil.toString());
  }

  public static WatchMark fromJson(JsonNode json) {
    return new WatchMark(
        json.required("pods").longValue(),
        json.required("nodes").longValue(),
        Long.parseUnsignedLong(json.required("podsDigest").stringValue(), 16),
        Long.parseUnsignedLong(json.required("nodesDigest").stringValue(), 16),
        Instant.parse(json.required("watchedUntil").stringValue()));
  }
}
