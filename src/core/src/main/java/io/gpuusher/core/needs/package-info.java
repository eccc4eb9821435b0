/**
 * Describes what a pod needs of a node, and checks each need against a node's facts.
 *
 * <p>A {@link io.gpuusher.core.needs.Need} is a {@link io.gpuusher.core.needs.Condition} with its
 * source and certainty. Needs are found by the {@code inference} package, and combined into a
 * verdict by the {@code filter} package.
 */
@NullMarked
package io.gpuusher.core.needs;

import org.jspecify.annotations.NullMarked;
