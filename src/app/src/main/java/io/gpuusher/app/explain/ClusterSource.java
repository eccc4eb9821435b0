package io.gpuusher.app.explain;

import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.insight.manifest.GpuQuota;
import io.gpuusher.insight.manifest.Inventory;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * The cluster that {@code explain}, {@code doctor} or {@code inspect} examines, which is either
 * live or saved in files.
 */
public interface ClusterSource {
  /**
   * Reads the cluster's nodes and pods.
   *
   * @param assumedClasses the RuntimeClasses that are assumed to exist if saved files say nothing
   *     about them
   */
  Fleet fleet(Collection<String> assumedClasses);

  /**
   * Returns whether the source holds only nodes, so that nothing is known about pods and
   * RuntimeClasses.
   */
  boolean hasOnlyNodes();

  /** Returns the time at which the cluster was in the state that this source shows. */
  Instant time();

  /** Returns the default namespace, for objects and pod names that are given without one. */
  String namespace();

  /** The GPU quotas of a namespace, as far as they can be read. */
  List<GpuQuota> quotas(String namespace);

  /** An object that a pod refers to. Empty if it does not exist, or the user may not read it. */
  Optional<JsonNode> referenced(String namespace, Reference reference);

  /**
   * Lists the cluster's workloads, and sends {@code note} a message for each kind that cannot be
   * read.
   */
  Inventory inventory(Consumer<String> note);

  /**
   * Reads what a plan of moves needs beyond the fleet, and sends {@code note} a message for each
   * kind that cannot be read.
   */
  ClusterDetails details(Fleet fleet, Consumer<String> note);

  /** Returns a pod's JSON, or throws {@link BadInput} if there is no such pod. */
  JsonNode pod(String namespace, String name);
}
