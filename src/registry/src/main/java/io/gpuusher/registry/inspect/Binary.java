package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.Library;

/**
 * The CUDA kernels that {@link FatbinScanner} found in one file.
 *
 * @param damage why the scan cannot be trusted, in words that follow the file's name; empty for an
 *     intact file
 */
record Binary(Library library, String damage) {
  Binary at(String path) {
    return new Binary(library.at(path), damage);
  }

  /** Estimates this record's size on the heap, without its path. */
  int bytes() {
    return 200 + 80 * library.targets().size() + damage.length();
  }
}
