/**
 * CUDA and driver versions, compute capabilities, and the notations in which images state their
 * architectures and requirements.
 */
@NullMarked
package io.gpuusher.core.gpu.cuda;

import org.jspecify.annotations.NullMarked;
