/**
 * Decides what the webhook does to a pod, and which warnings its author gets. Start at {@link
 * io.gpuusher.core.admission.Admission}.
 */
@NullMarked
package io.gpuusher.core.admission;

import org.jspecify.annotations.NullMarked;
