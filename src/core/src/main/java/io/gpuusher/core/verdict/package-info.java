/**
 * Verdicts and their reasons, which the webhook, the extender, the events, the commands and the
 * console all report in the same words.
 */
@NullMarked
package io.gpuusher.core.verdict;

import org.jspecify.annotations.NullMarked;
