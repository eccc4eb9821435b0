/**
 * Finds a pod's needs in its annotations, the operator's image rules, its command lines, its images
 * and its models. {@link io.gpuusher.core.inference.NeedsResolver} is the entry point, and {@code
 * NeedSource.ALL} lists the sources in order of trust.
 */
@NullMarked
package io.gpuusher.core.inference;

import org.jspecify.annotations.NullMarked;
