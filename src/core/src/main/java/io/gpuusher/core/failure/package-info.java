/**
 * Recognises why a GPU container failed, and defines the {@link io.gpuusher.core.failure.Lesson}
 * that records such a failure. The {@code learning} package decides when lessons begin and end.
 */
@NullMarked
package io.gpuusher.core.failure;

import org.jspecify.annotations.NullMarked;
