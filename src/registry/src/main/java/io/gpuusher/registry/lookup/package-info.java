/**
 * The parts that image look-ups and model look-ups share: an HTTP client that refuses private
 * addresses, rate limits for each server, and a bounded cache of answers.
 */
@NullMarked
package io.gpuusher.registry.lookup;

import org.jspecify.annotations.NullMarked;
