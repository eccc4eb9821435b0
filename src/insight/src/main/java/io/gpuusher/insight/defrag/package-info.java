/** The output of {@code usher defrag}. The plans come from core. */
@NullMarked
package io.gpuusher.insight.defrag;

import org.jspecify.annotations.NullMarked;
