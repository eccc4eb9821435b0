/**
 * Implements {@code usher explain}: reports what a workload needs, how admission would change its
 * pods, and which nodes they fit. {@link io.gpuusher.insight.explain.Explainer} builds the reports,
 * and {@link io.gpuusher.insight.explain.ExplainService} serves them to users who cannot read the
 * cluster.
 */
@NullMarked
package io.gpuusher.insight.explain;

import org.jspecify.annotations.NullMarked;
