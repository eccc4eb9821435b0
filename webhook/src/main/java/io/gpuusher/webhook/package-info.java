/**
 * The admission webhook. It decodes an AdmissionReview, asks {@code core.admission} for the
 * decision, and answers with a JSON Patch.
 */
@NullMarked
package io.gpuusher.webhook;

import org.jspecify.annotations.NullMarked;
