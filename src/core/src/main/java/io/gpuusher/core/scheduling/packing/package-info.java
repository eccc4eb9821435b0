/** Priced slots: what a placement costs the pods that are likely to come next. */
@NullMarked
package io.gpuusher.core.scheduling.packing;

import org.jspecify.annotations.NullMarked;
