package io.gpuusher.core.gpu.cuda;

/**
 * A hardware feature that a pod can need: a number format of the tensor cores, or the video
 * encoder. Each has the lowest compute capability that offers it.
 */
public enum Feature {
  FP16(7, 0),
  INT8(7, 5),
  BF16(8, 0),
  TF32(8, 0),
  FP8(8, 9),
  FP4(10, 0),
  NVENC(3, 0);

  private final int major;
  private final int minor;

  Feature(int major, int minor) {
    this.major = major;
    this.minor = minor;
  }

  public Capability leastCapability() {
    return new Capability(major, minor);
  }

  /**
   * Returns whether a GPU lacks the feature although it is new enough. By NVIDIA's support matrix,
   * training chips such as the A100, H100 and B200 have no video encoder.
   */
  public boolean isLeftOutOf(Capability gpu) {
    return this == NVENC
        && (gpu.equals(new Capability(8, 0)) || gpu.major() == 9 || gpu.major() == 10);
  }
}
