/**
 * Decides whether a pod fits a node, and sums the verdicts up for people. Start at {@code
 * NodeFilter}.
 */
@NullMarked
package io.gpuusher.core.filter;

import org.jspecify.annotations.NullMarked;
