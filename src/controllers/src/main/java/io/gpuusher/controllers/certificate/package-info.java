/**
 * The service's own certificates: made, stored in Secrets, renewed, and given to the API server.
 */
@NullMarked
package io.gpuusher.controllers.certificate;

import org.jspecify.annotations.NullMarked;
