package io.gpuusher.registry.inspect;

/**
 * Identifies the platform of an image that was inspected.
 *
 * @param name the image's name; empty if it has none
 * @param topLayer the digest of the last layer's uncompressed content (its diff ID); empty if there
 *     are no layers
 * @param cudaVersion the value of the variable {@code CUDA_VERSION}; empty if it is not set
 */
public record Image(String name, String architecture, String topLayer, String cudaVersion) {
  /** The value for inspected files that are not part of an image. */
  public static final Image NONE = new Image("", "", "", "");
}
