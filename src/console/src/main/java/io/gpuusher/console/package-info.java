/** Serves the read-only web console and the JSON API behind it. */
@NullMarked
package io.gpuusher.console;

import org.jspecify.annotations.NullMarked;
