package io.gpuusher.core.workload.command;

import java.util.List;
import java.util.Optional;

/** What a container takes from ConfigMaps, as far as those have been read. */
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

  /** The value that the container's {@code envFrom} gives to a variable. */
  Optional<String> envFrom(String name);

  /** The settings of an engine's config file at this path, spelled as command-line arguments. */
  Optional<List<String>> argumentsIn(String path);
}
