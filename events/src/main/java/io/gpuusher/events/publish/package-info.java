/**
 * Sends the outbox to Kafka while this replica holds the Lease, and trims it while another replica
 * does. The design note of {@link io.gpuusher.events.outbox} explains the protocol.
 */
@NullMarked
package io.gpuusher.events.publish;

import org.jspecify.annotations.NullMarked;
