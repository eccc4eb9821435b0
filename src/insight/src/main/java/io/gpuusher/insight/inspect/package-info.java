/**
 * Formats the output of {@code usher inspect}. The scanning itself is in {@code
 * io.gpuusher.registry.inspect}.
 */
@NullMarked
package io.gpuusher.insight.inspect;

import org.jspecify.annotations.NullMarked;
