/** Finds the CUDA kernels in files, folders and the layers of images. */
@NullMarked
package io.gpuusher.registry.inspect;

import org.jspecify.annotations.NullMarked;
