/** What the extender remembers between calls: nodes, assumed pods and other schedulers. */
@NullMarked
package io.gpuusher.core.scheduling.cache;

import org.jspecify.annotations.NullMarked;
