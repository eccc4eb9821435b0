/**
 * Defines the Lease through which replicas agree on which of them publishes, and on what Kafka
 * already has. The design note of {@link io.gpuusher.events.outbox} explains the protocol.
 */
@NullMarked
package io.gpuusher.events.lease;

import org.jspecify.annotations.NullMarked;
