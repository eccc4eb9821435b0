package io.gpuusher.core.fleet;

import java.util.Optional;

/** The source from which the webhook, the extender and the console get the newest snapshot. */
@FunctionalInterface
public interface FleetView {
  /** Returns the newest snapshot, or nothing until the initial lists are complete. */
  Optional<Fleet> current();
}
