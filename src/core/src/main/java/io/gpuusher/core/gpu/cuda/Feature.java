package io.gpuusher.core.gpu.cuda;

/** A number format, with the least capability whose tensor cores have it; or the video encoder. */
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
   * By NVIDIA's support matrix, the chips for training have no encoder: A100, H100, B200 and their
   * kin.
   */
  public boolean isLeftOutOf(Capability gpu) {
    return this == NVENC
        && (gpu.equals(new Capability(8, 0)) || gpu.major() == 9 || gpu.major() == 10);
  }
}
