/**
 * Turns the changes that the cluster watch delivers into CloudEvents, and delivers those to Kafka
 * or to the log. Start reading at the design note of {@link io.gpuusher.events.outbox}.
 */
@NullMarked
package io.gpuusher.events;

import org.jspecify.annotations.NullMarked;
