/** Examines failed GPU pods, and keeps what they teach in the cluster. */
@NullMarked
package io.gpuusher.controllers.failure;

import org.jspecify.annotations.NullMarked;
