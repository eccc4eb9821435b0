/**
 * Reads images from OCI registries. {@link io.gpuusher.registry.image.ImageCache} keeps image
 * configs in memory for admission, and {@link io.gpuusher.registry.image.ImagePull} streams layers
 * for inspections. Both connect and log in through {@code RegistryClient}.
 */
@NullMarked
package io.gpuusher.registry.image;

import org.jspecify.annotations.NullMarked;
