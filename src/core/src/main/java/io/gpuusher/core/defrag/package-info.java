/**
 * Plans the fewest pod moves that gather scattered GPUs for a waiting pod. Start at {@code
 * Defragmenter}.
 */
@NullMarked
package io.gpuusher.core.defrag;

import org.jspecify.annotations.NullMarked;
