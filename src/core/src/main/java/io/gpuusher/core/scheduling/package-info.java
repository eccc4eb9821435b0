/** Which nodes may take a pod, which is best, and whom to evict for it. */
@NullMarked
package io.gpuusher.core.scheduling;

import org.jspecify.annotations.NullMarked;
