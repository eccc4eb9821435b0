/** The options, terminal output, logging and cluster access that the commands share. */
@NullMarked
package io.gpuusher.app.cli;

import org.jspecify.annotations.NullMarked;
