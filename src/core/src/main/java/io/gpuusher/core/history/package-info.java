/** Which workloads and containers ran well on which GPUs. See docs/history.md. */
@NullMarked
package io.gpuusher.core.history;

import org.jspecify.annotations.NullMarked;
