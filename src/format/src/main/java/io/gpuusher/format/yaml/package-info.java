/** Reads files as people save them: YAML or JSON, in any usual encoding. */
@NullMarked
package io.gpuusher.format.yaml;

import org.jspecify.annotations.NullMarked;
