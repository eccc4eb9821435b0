/** Kubernetes objects become core's records. */
@NullMarked
package io.gpuusher.cluster.decode;

import org.jspecify.annotations.NullMarked;
