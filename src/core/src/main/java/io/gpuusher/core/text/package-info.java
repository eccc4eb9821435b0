/**
 * Helpers for text: wording messages, making text from pods, nodes and images harmless, and reading
 * the data tables.
 */
@NullMarked
package io.gpuusher.core.text;

import org.jspecify.annotations.NullMarked;
