/**
 * Describes the links between a node's GPUs, and predicts which GPUs the kubelet and the device
 * plugin will allocate to a pod. Usher chooses only the node, so it must know what each choice may
 * lead to. Start at {@code Forecaster}.
 */
@NullMarked
package io.gpuusher.core.gpu.topology;

import org.jspecify.annotations.NullMarked;
