/**
 * Makes the extender's decisions: which nodes may take a pod, which is best, and whom to evict.
 * Start at {@link io.gpuusher.core.scheduling.Placement}, which runs on one thread.
 *
 * <p>Whether a pod fits a node of the snapshot is decided in {@code core.filter}. This package adds
 * what the snapshot does not show yet. kube-scheduler binds in the background and never tells an
 * extender which node it chose, so the next pod's call usually arrives while earlier pods are still
 * <em>in flight</em>. Such a pod is <em>assumed</em> on every node that passed filter, and
 * <em>expected</em> on the one that ranked best. A <em>promise</em> is the guarantee that a pod
 * with an {@code interconnect} need gets linked GPUs, although the kubelet picks them. If keeping
 * the promise depends on which GPUs are free, filter passes a single node and <em>reserves</em> it:
 * other GPU pods are refused there until the pod has its GPUs.
 *
 * <p>In a large cluster, Usher also <em>nominates</em> nodes for queued pods in {@code
 * status.nominatedNodeName}, which saves the scheduler its search. A pod has <em>preferences</em>
 * if its spec has a preferred affinity, anti-affinity or spread. In a search, the scheduler's own
 * scores then choose among Usher's best nodes, so the pod may not go where it is expected. No score
 * counts for a nominated pod, so {@code PreferredNodes} evaluates the preferences itself, and Usher
 * nominates only a node that is the best by every one of them. While Usher is nominating, filter
 * also narrows a search to that node, because the later nominations must know where the pod went.
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>kube-scheduler counts the GPUs. A stale snapshot or a wrong expectation can give a worse
 *       node or a delay, but never makes the scheduler over-commit a node.
 *   <li>A promise rests on the worst case: the assumed pods take whichever GPUs hurt most. Which
 *       node a pod is expected on is a guess, and no promise depends on it.
 *   <li>Usher's bookkeeping evicts nothing. Preempt returns no victims for a pod that was refused
 *       for a reservation, and a pod is nominated only where a wrong guess evicts nobody.
 *   <li>The guard against other schedulers never takes a pod's last node with room. It may make the
 *       scheduler wait instead, for at most {@code extender.maxWaitMillis} in one call, and for 4 s
 *       in all for the pods that are queued together ({@code WaitBudget}).
 *   <li>Pods in flight and their reservations are kept in the memory of one Usher replica, and end
 *       with the pod or at a time limit. If a replica dies, any other withdraws its nominations and
 *       requests the retry of the pods that it refused for a reservation ({@code Leftovers}).
 *   <li>Usher requests the retry of a pod that it refused, once that pod would pass. Otherwise the
 *       scheduler might not try the pod again for five minutes ({@code UnschedulablePods}).
 * </ul>
 *
 * <h2>Example</h2>
 *
 * <p>The only node has four free GPUs, in the NVLink pairs 0-1 and 2-3. Pod A requests two GPUs
 * with {@code interconnect: nvlink}, and pods B and C request one each.
 *
 * <ol>
 *   <li>Filter passes the node for A, because the device plugin would pick a pair. The node is now
 *       reserved. Otherwise the kubelet could admit B and C first, and leave A GPUs 1 and 3.
 *   <li>Filter refuses the node to B and C with {@code NodeReserved}, and remembers both. If the
 *       scheduler now calls preempt for them, it gets no victims.
 *   <li>The watch shows A bound, so A is no longer in flight. The node stays reserved, now on the
 *       evidence of the snapshot, which every replica has.
 *   <li>The agent reports A's GPUs or, without an agent, A starts. That ends the reservation, which
 *       otherwise expires two minutes after the binding. {@code Placement.catchUp} then requests a
 *       retry of B and C.
 * </ol>
 *
 * <h2>Where a change goes</h2>
 *
 * <ul>
 *   <li>A rule about a pod and a node: {@code core.filter}, so that the webhook sees it too.
 *   <li>A refusal that depends on pods in flight: {@code CycleState.rejection}.
 *   <li>A preference among nodes that fit: {@code score.Rank}. Whatever it reads of a node must be
 *       in {@code NodeClass.Key}, since nodes of one class share a rank. A criterion that differs
 *       between such nodes, as nearness to a group does, goes into {@code Ranking.relate}.
 *   <li>State between calls: a class in {@code cache}, updated from {@code SchedulerCache}.
 *   <li>Other schedulers: {@code Guard}. Nominations: {@code Nominator}, and {@code PreferredNodes}
 *       for a pod's preferences. Victims: {@code Preemption}.
 * </ul>
 */
@NullMarked
package io.gpuusher.core.scheduling;

import org.jspecify.annotations.NullMarked;
