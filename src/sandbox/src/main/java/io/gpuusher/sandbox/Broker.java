package io.gpuusher.sandbox;

/**
 * The process or container behind {@link Kafka}. A broker keeps its ports and data over restarts.
 * Starting a running broker, or stopping a stopped one, does nothing.
 */
interface Broker {
  void start();

  void stop();
}
