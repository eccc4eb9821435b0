/**
 * Implements {@code usher simulate}, which replays pods on a set of nodes under several packing
 * policies, including Usher's. Start at {@link io.gpuusher.insight.simulate.Comparison}.
 */
@NullMarked
package io.gpuusher.insight.simulate;

import org.jspecify.annotations.NullMarked;
