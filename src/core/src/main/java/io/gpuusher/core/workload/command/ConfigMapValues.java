package io.gpuusher.core.workload.command;

import java.util.List;
import java.util.Optional;

/** The values that a container takes from ConfigMaps, as far as Usher has read those ConfigMaps. */
public interface ConfigMapValues {
  ConfigMapValues NONE =
      new ConfigMapValues() {
        @Override
        public Optional<String> envFrom(String name) {
          return Optional.empty();
        }

        @Override
        public Optional<List<String>> argumentsIn(String path) {
          return Optional.empty();
        }
      };

  /** Returns the value that the container's {@code envFrom} gives to a variable. */
  Optional<String> envFrom(String name);

  /**
   * Returns the settings of the engine config file mounted at this path, as command-line arguments.
   */
  Optional<List<String>> argumentsIn(String path);
}
