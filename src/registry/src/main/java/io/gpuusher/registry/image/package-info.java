/** Reads image configs from their registries into a bounded cache. */
@NullMarked
package io.gpuusher.registry.image;

import org.jspecify.annotations.NullMarked;
