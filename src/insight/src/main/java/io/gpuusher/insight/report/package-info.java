/** What the commands' reports share, such as text layout and the limits on their length. */
@NullMarked
package io.gpuusher.insight.report;

import org.jspecify.annotations.NullMarked;
