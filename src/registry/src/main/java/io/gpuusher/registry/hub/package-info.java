/**
 * Reads the size of a model's weights and the shape of its KV cache from a hub that has Hugging
 * Face's API.
 */
@NullMarked
package io.gpuusher.registry.hub;

import org.jspecify.annotations.NullMarked;
