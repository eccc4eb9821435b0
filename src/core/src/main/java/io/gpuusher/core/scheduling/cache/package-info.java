/**
 * What the extender remembers between calls: its view of each node, the pods in flight, the pods
 * that it refused, and what other schedulers are doing. Everything here belongs to one thread and
 * one replica. The design is explained in {@link io.gpuusher.core.scheduling}.
 */
@NullMarked
package io.gpuusher.core.scheduling.cache;

import org.jspecify.annotations.NullMarked;
