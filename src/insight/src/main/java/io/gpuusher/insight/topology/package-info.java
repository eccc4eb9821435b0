/** Formats the output of {@code usher topology}, which shows how a node's GPUs are linked. */
@NullMarked
package io.gpuusher.insight.topology;

import org.jspecify.annotations.NullMarked;
