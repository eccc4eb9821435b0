/**
 * Finds out which GPU architectures an image's CUDA kernels were compiled for, by scanning the
 * binaries in its layers. Plain files and folders can be scanned too. Start at {@link
 * io.gpuusher.registry.inspect.Inspector}.
 */
@NullMarked
package io.gpuusher.registry.inspect;

import org.jspecify.annotations.NullMarked;
