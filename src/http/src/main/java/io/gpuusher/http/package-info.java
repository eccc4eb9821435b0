/**
 * What the webhook, the extender, the console and the operations port share: listeners, limits on
 * request bodies, error responses and TLS renewal.
 */
@NullMarked
package io.gpuusher.http;

import org.jspecify.annotations.NullMarked;
