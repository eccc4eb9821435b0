package io.gpuusher.insight.manifest;

import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * Knows where a kind of workload keeps the scheduling fields of its pods, so that {@link Rewriter}
 * can write an affinity and tolerations there.
 */
@FunctionalInterface
interface PodSpecLocation {
  /** The location for a kind that has no known place for these fields. It produces no edits. */
  PodSpecLocation NONE = fields -> List.of();

  List<Edit> edits(ObjectNode fields);

  static PodSpecLocation at(LocatedValue spec) {
    return fields ->
        fields
            .propertyStream()
            .map(
                field ->
                    new Edit(
                        spec.document(),
                        spec.pointer().appendProperty(field.getKey()),
                        field.getValue()))
            .toList();
  }
}
