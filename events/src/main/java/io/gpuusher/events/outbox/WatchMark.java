package io.gpuusher.events.outbox;

import io.gpuusher.format.json.Json;
import java.time.Instant;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A point in the cluster's history, expressed so that every replica can compare it with its own
 * progress. Its JSON is stored in the outbox and in the Lease.
 *
 * @param pods the resource version that the pod watch has reached, or 0 for none
 * @param nodes the same for the node watch
 * @param podsDigest a hash of the GPU pods that exist at this point, and of whether each is
 *     waiting, placed or released. A list does not say at which version a missing pod was deleted,
 *     so equal digests are how a replica learns that the publisher has seen the deletion too
 * @param nodesDigest the same for the GPU nodes, with their driver and health
 * @param watchedUntil the time up to which every change to a pod has been seen; the epoch if
 *     unknown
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
