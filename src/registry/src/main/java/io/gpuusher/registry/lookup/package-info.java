/** What look-ups at registries and at the model hub share: HTTP, rate limits and the cache. */
@NullMarked
package io.gpuusher.registry.lookup;

import org.jspecify.annotations.NullMarked;
