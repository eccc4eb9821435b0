/**
 * Runs the shipped jar on a real control plane and builds objects for it, for the demo, the
 * benchmarks and the end-to-end tests.
 */
@NullMarked
package io.gpuusher.e2e.stage;

import org.jspecify.annotations.NullMarked;
