package io.gpuusher.core.fleet;

import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.node.Resources;
import io.gpuusher.core.pod.ClaimedGpus;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Everything about a waiting pod that its diagnosis depends on. Metrics, Events and {@code usher
 * doctor} group pods by this key, and diagnose one pod of each group. Whatever the filter newly
 * reads of a pod must be added here, or pods that differ in it will share an answer.
 *
 * @param gpusByContainer each container's GPU requests, which decide the links that the pod gets
 * @param claimNodes the node on which each claim is allocated; empty for a claim that is not
 * @param schedulerMessage the message of the PodScheduled condition, which a diagnosis may quote
 */
public record EquivalenceKey(
    List<Need> needs,
    Mode mode,
    List<Lesson> lessons,
    Resources requests,
    List<Map<String, Long>> gpusByContainer,
    ClaimedGpus claimed,
    List<String> claimNodes,
    NodeConstraints constraints,
    String runtimeClassName,
    boolean ofDaemonSet,
    Optional<String> schedulerMessage) {}
