/**
 * Nodes and what is known of their GPUs. {@code NodeReader} merges labels, annotations,
 * ResourceSlices and the catalogue into the {@code GpuFacts} that the filter reads.
 */
@NullMarked
package io.gpuusher.core.node;

import org.jspecify.annotations.NullMarked;
