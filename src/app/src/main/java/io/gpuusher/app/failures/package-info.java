/** The failures command. */
@NullMarked
package io.gpuusher.app.failures;

import org.jspecify.annotations.NullMarked;
