package io.gpuusher.events.outbox;

/**
 * A range of pod resource versions that a publisher did not watch. That publisher never saw a pod
 * that was bound after {@code known} and was gone before {@code resumed}, so its checkpoint does
 * not cover the events of such a pod.
 *
 * @param known the last version that the publisher had recorded before the span
 * @param acknowledged the version up to which earlier publishers had sent everything
 * @param resumed the version of the list that ended the span
 */
public record UnwatchedSpan(long known, long acknowledged, long resumed) {}
