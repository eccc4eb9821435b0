/** What an image tells of its needs: its config, the catalogue of builds, and its binaries. */
@NullMarked
package io.gpuusher.core.workload.image;

import org.jspecify.annotations.NullMarked;
