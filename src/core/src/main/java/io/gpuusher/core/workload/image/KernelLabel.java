package io.gpuusher.core.workload.image;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The result of an inspection, in the form of the image label {@code gpu-usher.io/kernels}: for
 * example {@code sm_80,compute_90;cuda=12}.
 *
 * @param cudaMajor the CUDA major version, or null if unknown
 */
public record KernelLabel(List<String> cudaArchs, @Nullable Integer cudaMajor) {
  public static final String KEY = "gpu-usher.io/kernels";

  private static final int MAX_CHARS = 1024;
  private static final int LAYER_DIGITS = 12;
  private static final String LAYER = ";layer=";
  private static final Pattern TARGET = Pattern.compile("(sm|compute)_([1-9]|1[0-5])\\d[af]?");
  private static final Pattern FORM = Pattern.compile("([\\w,]+)(?:;cuda=([1-9]\\d?))?");

  /** Parses the form that {@link #toString} writes, and returns empty for any other text. */
  public static Optional<KernelLabel> parse(String text) {
    Matcher form = FORM.matcher(text);
    if (text.length() > MAX_CHARS || !form.matches()) {
      return Optional.empty();
    }
    List<String> targets = List.of(form.group(1).split(",", -1));
    Integer major = form.group(2) == null ? null : Integer.valueOf(form.group(2));
    return Optional.of(new KernelLabel(targets, major))
        .filter(any -> targets.stream().allMatch(KernelLabel::isTarget));
  }

  public static boolean isTarget(String name) {
    return TARGET.matcher(name).matches();
  }

  /**
   * Parses an image's label. An image inherits the labels of its base image, whose kernels it may
   * have replaced. So a label that names a layer counts only if that layer is the image's top
   * layer.
   *
   * @param topLayer the last of the config's {@code rootfs.diff_ids}
   */
  public static Optional<KernelLabel> parse(String text, String topLayer) {
    String suffix = suffix(topLayer);
    return parse(text.endsWith(suffix) ? text.substring(0, text.length() - suffix.length()) : text);
  }

  /**
   * Returns the label's value for an image with this top layer. For an inspected folder, {@code
   * topLayer} is empty.
   */
  public String value(String topLayer) {
    return this + suffix(topLayer);
  }

  private static String suffix(String topLayer) {
    String hex = topLayer.substring(topLayer.indexOf(':') + 1);
    return hex.length() < LAYER_DIGITS ? "" : LAYER + hex.substring(0, LAYER_DIGITS);
  }

  /** Returns the label that accepts every GPU and driver that either label accepts. */
  public KernelLabel or(KernelLabel other) {
    return new KernelLabel(
        Stream.concat(cudaArchs.stream(), other.cudaArchs.stream())
            .distinct()
            .sorted(Library.TARGET_ORDER)
            .toList(),
        cudaMajor == null || other.cudaMajor == null
            ? null
            : Integer.valueOf(Math.min(cudaMajor, other.cudaMajor)));
  }

  public CudaArchs kernels() {
    return CudaArchs.parse(String.join(";", cudaArchs));
  }

  @Override
  public String toString() {
    return String.join(",", cudaArchs) + (cudaMajor == null ? "" : ";cuda=" + cudaMajor);
  }
}
