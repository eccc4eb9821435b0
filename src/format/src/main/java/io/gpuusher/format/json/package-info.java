/** Reads JSON of a known shape, and says where it is wrong. */
@NullMarked
package io.gpuusher.format.json;

import org.jspecify.annotations.NullMarked;
