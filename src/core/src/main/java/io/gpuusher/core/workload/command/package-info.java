/**
 * Parses a container's command line, including shell scripts, into a {@link
 * io.gpuusher.core.workload.command.Launch}: the engine that it starts, its flags and the packages
 * that it installs.
 */
@NullMarked
package io.gpuusher.core.workload.command;

import org.jspecify.annotations.NullMarked;
