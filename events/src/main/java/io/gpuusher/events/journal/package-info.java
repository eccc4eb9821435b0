/**
 * Takes changes off the watch's writer thread, and commits their events to the outbox in batches.
 */
@NullMarked
package io.gpuusher.events.journal;

import org.jspecify.annotations.NullMarked;
