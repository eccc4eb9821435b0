/**
 * Connects to the API server and sends single requests to it. It also holds the worker thread and
 * the failure log of every loop that must outlast the API server's outages.
 */
@NullMarked
package io.gpuusher.cluster.client;

import org.jspecify.annotations.NullMarked;
