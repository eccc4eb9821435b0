package io.gpuusher.core.workload.image;

import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The results of the service's image inspections, which the replicas share through the store.
 *
 * @param labels the {@link KernelLabel} text by image digest and architecture, oldest first. The
 *     text is empty if the inspection found no library that restricts the GPU
 */
public record InspectedImages(Map<String, String> labels) {
  public static final InspectedImages NONE = new InspectedImages(Map.of());

  /** The room that lessons and history leave in the store. */
  private static final int MAX_CHARACTERS = 56 * 1024;

  private static final int PUNCTUATION = 6;

  public boolean has(String digest, String architecture) {
    return labels.containsKey(key(digest, architecture));
  }

  /** Adds a result, and drops the oldest results if the limit on size is exceeded. */
  public InspectedImages with(String digest, String architecture, Optional<KernelLabel> result) {
    Map<String, String> all = new LinkedHashMap<>(labels);
    all.put(
        key(digest, architecture),
        result
            .flatMap(it -> KernelLabel.parse(it.toString()))
            .map(KernelLabel::toString)
            .orElse(""));
    int size = all.entrySet().stream().mapToInt(InspectedImages::sizeOf).sum();
    for (Iterator<Map.Entry<String, String>> oldest = all.entrySet().iterator();
        size > MAX_CHARACTERS;
        oldest.remove()) {
      size -= sizeOf(oldest.next());
    }
    return new InspectedImages(Collections.unmodifiableMap(all));
  }

  /**
   * Returns the config of the image with this digest, as if the image carried the inspection's
   * result as its label.
   */
  public ImageConfig applyTo(ImageConfig config, String digest) {
    ImageConfig labelled = config;
    for (String architecture : config.envByArchitecture().keySet()) {
      String label = labels.isEmpty() ? null : labels.get(key(digest, architecture));
      if (label != null) {
        labelled = labelled.withKernels(architecture, KernelLabel.parse(label));
      }
    }
    return labelled;
  }

  private static String key(String digest, String architecture) {
    return digest + "/" + architecture;
  }

  private static int sizeOf(Map.Entry<String, String> entry) {
    return entry.getKey().length() + entry.getValue().length() + PUNCTUATION;
  }
}
