package io.gpuusher.core.needs;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The {@code gpu-usher.io/mode} label of a namespace, which may be absent or misspelled.
 *
 * @param value the label's text, or null if the namespace has no such label
 */
public record ModeLabel(@Nullable String value) {
  /**
   * Returns the mode of the namespace. Whoever mistyped the label may have meant to opt out, so an
   * invalid value never results in {@code enforce}.
   */
  public Mode modeUnder(Mode clusterMode) {
    if (value == null) {
      return clusterMode;
    }
    if (mistake().isPresent()) {
      return clusterMode == Mode.AUDIT ? Mode.AUDIT : Mode.WARN;
    }
    return Words.parse(Mode.class, value);
  }

  public Optional<String> mistake() {
    if (value == null) {
      return Optional.empty();
    }
    try {
      Words.parse(Mode.class, value);
      return Optional.empty();
    } catch (IllegalArgumentException e) {
      return Optional.of(
          Mode.KEY + "=" + Text.quote(value) + " enforces nothing: " + e.getMessage());
    }
  }
}
