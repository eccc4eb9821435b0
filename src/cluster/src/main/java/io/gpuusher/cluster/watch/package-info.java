/**
 * Keeps an immutable snapshot of the cluster, the {@code Fleet}, current. The webhook, the extender
 * and the console answer from that snapshot, and the event stream and the controllers listen to its
 * changes. {@link io.gpuusher.cluster.watch.ClusterWatch} is the entry point.
 *
 * <h2>Threads</h2>
 *
 * <pre>
 * watch-pods, watch-nodes, ...    one thread for each kind, listed in Informers
 *   ResourceInformer              lists and watches
 *   InformerSinks                 decodes pods, nodes, slices and claims
 *        | bounded queue; a full queue slows the informers and loses nothing
 * fleet-writer                    one thread, in FleetWriter
 *   FleetAssembler                applies a batch of changes
 *   FleetState                    publishes a snapshot, then calls the listeners
 *        | volatile field
 * any thread                      reads ClusterWatch.current() without a lock
 * </pre>
 *
 * <h2>Invariants</h2>
 *
 * <ul>
 *   <li>Only the writer's thread changes the fleet, and a published snapshot never changes.
 *   <li>No snapshot is published until every required kind is listed. The optional kinds, those of
 *       DRA, Karpenter and Kueue, are awaited for up to 5 seconds more, and after that only while
 *       their lists make progress.
 *   <li>Changes to one kind keep the API server's order. There is no order between kinds.
 *   <li>A listener runs on the writer's thread, so it must not block. The snapshot that it is given
 *       includes the change, and perhaps later ones. The exception is {@code FleetListener.listed},
 *       whose snapshot holds no later change to the kind that was listed.
 *   <li>When {@code FleetListener.current(t)} is called, every change to pods before the time
 *       {@code t} has been delivered. If a pod's end is missed, the event stream bills the pod up
 *       to the last such time.
 *   <li>While the API server is unreachable, the last snapshot stays. Once the watch of Leases is
 *       known to be failing, no Lease expires ({@code LeaseClock}), so agents do not seem dead.
 * </ul>
 *
 * <h2>Example</h2>
 *
 * <p>The scheduler allocates a pod's ResourceClaim and then binds the pod, but the two watches
 * race, and the binding arrives first. {@code BindingGate} sees that the snapshot lacks the
 * allocation, and holds the pod watch for up to a second. Meanwhile the claim reaches the writer,
 * which publishes a snapshot. The gate opens, and the writer applies the pod, publishes again and
 * calls {@code podChanged}. So the event of the binding names the pod's GPUs. Had the claim come
 * too late, {@code FleetAssembler} would have resolved the pod again, for a second {@code
 * podChanged}.
 *
 * <h2>Where a change goes</h2>
 *
 * <ul>
 *   <li>To read another field, add it to the decoder and its {@code FIELDS} in the package {@code
 *       decode}.
 *   <li>To watch another kind, add an informer in {@code Informers}, a setter in {@code
 *       FleetAssembler}, and the rights to list and watch it in the chart.
 *   <li>To react to changes, add a {@code FleetListener} in the service's wiring.
 *   <li>Retries, paging and the proof that a watch is current are in the package {@code informer}.
 * </ul>
 */
@NullMarked
package io.gpuusher.cluster.watch;

import org.jspecify.annotations.NullMarked;
