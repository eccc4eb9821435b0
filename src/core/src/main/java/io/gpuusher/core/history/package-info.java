/**
 * Remembers which workloads and containers ran well on which GPUs, so that a good run can overrule
 * a wrongly inferred need. See docs/concepts/history.md.
 */
@NullMarked
package io.gpuusher.core.history;

import org.jspecify.annotations.NullMarked;
