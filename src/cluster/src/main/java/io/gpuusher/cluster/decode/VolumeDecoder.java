package io.gpuusher.cluster.decode;

import io.gpuusher.core.fleet.Volumes;
import io.gpuusher.core.pod.SelectorTerm;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decodes PersistentVolumes and their claims into {@link Volumes}. An object whose nodes only
 * kube-scheduler can work out is left unknown, so that its pods get no nomination.
 */
public final class VolumeDecoder {
  public static final Fields CLAIM_FIELDS =
      Fields.of()
          .and(
              "metadata",
              Fields.of("namespace", "name", "uid", "resourceVersion", "deletionTimestamp"))
          .and("spec", Fields.of("volumeName", "accessModes"))
          .and("status", Fields.of("phase"));

  public static final Fields VOLUME_FIELDS =
      Fields.of()
          .and("metadata", Fields.of("name", "uid", "resourceVersion", "labels"))
          .and("spec", Fields.of("nodeAffinity"));

  private VolumeDecoder() {}

  /**
   * Returns the name of a bound claim's volume. Returns null for a claim that is being deleted, and
   * for one that only a single pod may use, since another pod may hold it.
   */
  public static @Nullable String volumeOf(@Nullable Field claim) {
    if (claim == null
        || !claim.get("status").get("phase").text().equals("Bound")
        || claim.get("metadata").get("deletionTimestamp").isPresent()
        || claim.get("spec").get("accessModes").map(Field::text).contains("ReadWriteOncePod")) {
      return null;
    }
    return claim.get("spec").get("volumeName").text();
  }

  /**
   * Returns the terms of a volume's node affinity. Returns null for an older volume that names its
   * zone or region only in a label.
   */
  public static @Nullable List<SelectorTerm> affinityOf(@Nullable Field volume) {
    if (volume == null) {
      return null;
    }
    List<SelectorTerm> terms =
        ConstraintsDecoder.terms(volume.get("spec").get("nodeAffinity").get("required"));
    boolean labelled =
        volume.get("metadata").get("labels").keys().stream()
            .anyMatch(
                key -> key.endsWith("kubernetes.io/zone") || key.endsWith("kubernetes.io/region"));
    return terms.isEmpty() && labelled ? null : SharedValues.of(terms);
  }
}
