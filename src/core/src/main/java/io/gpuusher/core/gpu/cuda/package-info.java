/** Versions, compute capabilities and the languages that CUDA images speak. */
@NullMarked
package io.gpuusher.core.gpu.cuda;

import org.jspecify.annotations.NullMarked;
