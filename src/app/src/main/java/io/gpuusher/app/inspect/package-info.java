/** The inspect command. */
@NullMarked
package io.gpuusher.app.inspect;

import org.jspecify.annotations.NullMarked;
