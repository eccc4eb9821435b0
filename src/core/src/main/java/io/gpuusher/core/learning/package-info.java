/**
 * Decides which lesson to draw from a container's failure, and when a lesson no longer holds. This
 * code is pure: the failure controller feeds it and stores its results.
 */
@NullMarked
package io.gpuusher.core.learning;

import org.jspecify.annotations.NullMarked;
