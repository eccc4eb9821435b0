package io.gpuusher.registry.lookup;

import java.util.Locale;

/** How a look-up ended. These are the values of the {@code outcome} tag on the look-up metrics. */
public enum LookupOutcome {
  READ,
  UNCHANGED,
  NOT_FOUND,
  DENIED,
  RATE_LIMITED,
  TOO_LARGE,
  UNREADABLE,
  UNREACHABLE,
  ADDRESS_REFUSED,
  SKIPPED;

  public String tag() {
    return name().toLowerCase(Locale.ROOT);
  }
}
