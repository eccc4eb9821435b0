package io.gpuusher.cluster.client;

import io.gpuusher.format.json.BadInput;

/**
 * Signals that there is neither a kubeconfig nor a service account. A command for which a cluster
 * is optional goes on without one.
 */
public final class NoCluster extends BadInput {
  NoCluster(String message) {
    super(message);
  }

  /** Returns the same failure, with advice on how to do without a cluster. */
  public NoCluster withAdvice(String advice) {
    return new NoCluster(getMessage() + advice);
  }
}
