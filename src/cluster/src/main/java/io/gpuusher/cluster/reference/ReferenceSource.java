package io.gpuusher.cluster.reference;

import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Supplies the webhook with the objects that a pod refers to. The service uses {@link
 * ReferenceReader}, which gets them from the API server.
 */
public interface ReferenceSource {
  /** Returns the objects that could be read. The call never blocks, and the future never fails. */
  CompletableFuture<ReferencedObjects> read(String namespace, List<Reference> references);
}
