/**
 * Reads YAML and JSON files with the same result as kubectl, and records line numbers for error
 * messages.
 */
@NullMarked
package io.gpuusher.format.yaml;

import org.jspecify.annotations.NullMarked;
