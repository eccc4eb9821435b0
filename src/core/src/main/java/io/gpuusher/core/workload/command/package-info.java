/** Reads what a container's command line starts and installs. */
@NullMarked
package io.gpuusher.core.workload.command;

import org.jspecify.annotations.NullMarked;
