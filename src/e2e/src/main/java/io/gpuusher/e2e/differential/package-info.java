/**
 * Runs generated workloads under the stock scheduler and under Usher, and checks that Usher does no
 * worse.
 *
 * <p>A seed gives a {@link io.gpuusher.e2e.differential.Pool}: a few nodes and a timed workload.
 * Each pool exists twice in one cluster, once for each side, and both copies get their pods at the
 * same moments, so that a busy machine slows both alike. Node selectors keep the pools apart, which
 * lets several seeds share one control plane as a {@link io.gpuusher.e2e.differential.Batch}. They
 * also share Usher's queue, which can only add to a pod's delay.
 *
 * <p>The two sides choose different nodes, so their evictions and refusals cannot be compared one
 * by one. The rules instead ask whether a pod had room, judged from the API server's history. They
 * are applied to the stock side too, which shows when a rule itself is wrong.
 */
@NullMarked
package io.gpuusher.e2e.differential;

import org.jspecify.annotations.NullMarked;
