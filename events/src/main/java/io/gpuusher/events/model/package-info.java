/** Defines the event types and their encoding as CloudEvents. */
@NullMarked
package io.gpuusher.events.model;

import org.jspecify.annotations.NullMarked;
