/**
 * Reads the objects in which people put a pod's model and settings: its ConfigMaps, and the
 * RayService that it works for. They are fetched for one decision, and not kept.
 */
@NullMarked
package io.gpuusher.cluster.reference;

import org.jspecify.annotations.NullMarked;
