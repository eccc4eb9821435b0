package io.gpuusher.app.explain;

import io.gpuusher.cluster.reference.Reference;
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

/** The cluster that a command examines: a live one, or one in files. */
public interface ClusterSource {
  /** {@code assumedClasses} are RuntimeClasses that count as there when nothing tells. */
  Fleet fleet(Collection<String> assumedClasses);

  /** Then nothing is known of pods and RuntimeClasses. */
  boolean hasOnlyNodes();

  /** The moment that the fleet shows. */
  Instant time();

  /** For what names none. */
  String namespace();

  /** The GPU quotas of a namespace, as far as they can be read. */
  List<GpuQuota> quotas(String namespace);

  /** An object that a pod refers to. Empty if it does not exist, or the user may not read it. */
  Optional<JsonNode> referenced(String namespace, Reference reference);

  /** {@code note} is told what cannot be read. */
  Inventory inventory(Consumer<String> note);

  /** Throws {@link BadInput} if there is no such pod. */
  JsonNode pod(String namespace, String name);
}
