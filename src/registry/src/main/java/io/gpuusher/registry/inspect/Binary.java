package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.Library;

/**
 * What a scan found in one file.
 *
 * @param damage why the file cannot be trusted, in words that follow its name; else empty
 */
record Binary(Library library, String damage) {
  Binary at(String path) {
    return new Binary(library.at(path), damage);
  }

  /** About what it takes of the heap, without its path. */
  int bytes() {
    return 200 + 80 * library.targets().size() + damage.length();
  }
}
