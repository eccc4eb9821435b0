/** Frees the pods that wait for Usher's scheduler, or because of what its webhook added to them. */
@NullMarked
package io.gpuusher.cluster.reschedule;

import org.jspecify.annotations.NullMarked;
