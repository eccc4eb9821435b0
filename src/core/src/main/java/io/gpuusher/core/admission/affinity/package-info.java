/** Turns needs into node affinity. */
@NullMarked
package io.gpuusher.core.admission.affinity;

import org.jspecify.annotations.NullMarked;
