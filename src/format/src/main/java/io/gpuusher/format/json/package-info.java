/**
 * Parses JSON within limits and reads typed values from it, with errors that give the path and the
 * line.
 */
@NullMarked
package io.gpuusher.format.json;

import org.jspecify.annotations.NullMarked;
