/**
 * Reads Kubernetes objects from the files that people give to the commands. {@link
 * io.gpuusher.insight.manifest.Manifest} finds the GPU pod templates in workloads of any kind,
 * {@link io.gpuusher.insight.manifest.SavedCluster} builds a fleet from saved nodes and pods, and
 * {@link io.gpuusher.insight.manifest.Rewriter} writes an affinity back into a manifest.
 */
@NullMarked
package io.gpuusher.insight.manifest;

import org.jspecify.annotations.NullMarked;
