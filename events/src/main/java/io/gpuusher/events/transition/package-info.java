/**
 * Decides which events a change causes, by comparing the object with what has been reported of it
 * so far. This code is pure. {@code PodEvents} holds the life cycle of a pod, and {@code
 * NodeEvents} that of a node.
 */
@NullMarked
package io.gpuusher.events.transition;

import org.jspecify.annotations.NullMarked;
