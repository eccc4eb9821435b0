package io.gpuusher.registry.inspect;

/**
 * One platform of an image.
 *
 * @param name that it goes by; empty when it has none
 * @param topLayer the digest of its last layer, unpacked; empty for none
 * @param cudaVersion its variable {@code CUDA_VERSION}; empty for none
 */
public record Image(String name, String architecture, String topLayer, String cudaVersion) {
  /** For files that are in no image. */
  public static final Image NONE = new Image("", "", "", "");
}
