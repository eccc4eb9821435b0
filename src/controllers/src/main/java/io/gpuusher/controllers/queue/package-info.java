/** Shares the work of the controllers fairly among namespaces. */
@NullMarked
package io.gpuusher.controllers.queue;

import org.jspecify.annotations.NullMarked;
