/**
 * The node agent, which reads a node's GPUs from nvidia-smi and their holders from the kubelet, and
 * writes both into the Node's annotations. Start reading at {@code Agent}.
 */
@NullMarked
package io.gpuusher.agent;

import org.jspecify.annotations.NullMarked;
