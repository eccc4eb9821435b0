/** Inspects the images of GPU pods in the background, and stores what it finds. */
@NullMarked
package io.gpuusher.controllers.inspection;

import org.jspecify.annotations.NullMarked;
