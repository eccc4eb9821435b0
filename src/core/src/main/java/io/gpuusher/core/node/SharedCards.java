package io.gpuusher.core.node;

/**
 * How a node's cards are shared by time-slicing or MPS.
 *
 * @param count the number of physical cards behind the shared units; zero if unknown, or if no card
 *     is shared
 * @param unitsAreShares whether a container requests several units in order to get a larger share
 *     of one card
 */
public record SharedCards(long count, boolean unitsAreShares) {
  public static final SharedCards NONE = new SharedCards(0, false);
}
