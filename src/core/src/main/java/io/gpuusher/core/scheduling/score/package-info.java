/** Ranks the nodes that a pod fits. */
@NullMarked
package io.gpuusher.core.scheduling.score;

import org.jspecify.annotations.NullMarked;
