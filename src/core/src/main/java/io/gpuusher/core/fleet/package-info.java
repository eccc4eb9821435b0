/**
 * The snapshot of the cluster that every decision reads. One thread feeds changes to a {@code
 * FleetBuilder}, which produces immutable {@code Fleet} snapshots for all other threads.
 */
@NullMarked
package io.gpuusher.core.fleet;

import org.jspecify.annotations.NullMarked;
