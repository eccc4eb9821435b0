/**
 * Describes what an image shows about its needs: its name and config, the tables of known images
 * and framework builds, and the kernels in its binaries. The {@code registry} module does the
 * reading.
 */
@NullMarked
package io.gpuusher.core.workload.image;

import org.jspecify.annotations.NullMarked;
