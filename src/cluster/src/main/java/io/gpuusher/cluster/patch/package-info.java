/** Encodes the webhook's decisions as JSON Patches to pods, pod templates and ResourceClaims. */
@NullMarked
package io.gpuusher.cluster.patch;

import org.jspecify.annotations.NullMarked;
