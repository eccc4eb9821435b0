/**
 * Speaks kube-scheduler's extender protocol: filter, prioritize and preempt. This package only
 * decodes, encodes and writes to pods. The decisions are made in {@link
 * io.gpuusher.core.scheduling}.
 */
@NullMarked
package io.gpuusher.extender;

import org.jspecify.annotations.NullMarked;
