/** The reschedule command. */
@NullMarked
package io.gpuusher.app.reschedule;

import org.jspecify.annotations.NullMarked;
