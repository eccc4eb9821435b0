package io.gpuusher.core.fleet;

/**
 * The part of a {@link Fleet} snapshot that tells whether kube-scheduler would agree with a node
 * that Usher chooses for a pod. It covers all pods, with or without GPUs.
 *
 * @param lowestPriority see {@link Fleet#lowestPriority}
 */
record NominationFacts(
    int lowestPriority, AntiAffinities antiAffinities, PodsByLabels boundPods, Volumes volumes) {}
