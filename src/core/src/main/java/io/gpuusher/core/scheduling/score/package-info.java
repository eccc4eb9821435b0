/**
 * Ranks the nodes that a pod fits, and turns the ranks into the extender's scores. {@code Rank}
 * lists the criteria in their order.
 */
@NullMarked
package io.gpuusher.core.scheduling.score;

import org.jspecify.annotations.NullMarked;
