/** Reads the size of a model's weights from a hub with Hugging Face's API. */
@NullMarked
package io.gpuusher.registry.hub;

import org.jspecify.annotations.NullMarked;
