/**
 * Implements {@code usher events}: it filters and prints the topic's events, and sums them into a
 * bill.
 */
@NullMarked
package io.gpuusher.events.read;

import org.jspecify.annotations.NullMarked;
