/**
 * Talks to Kafka: the client settings and their secrets, the producer, the topic's administration,
 * and the reader behind {@code usher events}.
 */
@NullMarked
package io.gpuusher.events.kafka;

import org.jspecify.annotations.NullMarked;
