/** The links between a node's GPUs, and which GPUs the device plugin will hand out. */
@NullMarked
package io.gpuusher.core.gpu.topology;

import org.jspecify.annotations.NullMarked;
