/**
 * Keeps events in SQLite until Kafka has them, and lets replicas take over from each other.
 *
 * <p>Bills are made from the events, so they must survive an outage of Kafka, a crash and the loss
 * of a replica. Replicas share no disk and never talk to each other. Instead, every replica derives
 * every event from its own watch, with the same event IDs, and commits it to its own {@link
 * Outbox}. Only the holder of a Lease, the <i>publisher</i>, sends. It writes a {@link Checkpoint}
 * into the Lease, and the other replicas, the <i>standbys</i>, delete the rows that this covers.
 *
 * <p>A {@link WatchMark} says how far the pod and node watches have come, in resource versions,
 * which mean the same on every replica. A checkpoint is the mark up to which Kafka has acknowledged
 * everything. A <i>gap</i> is a period that a replica did not record, as when it was down.
 *
 * <p>The <i>journal</i> is the class {@code journal.Journal}, which derives the events and appends
 * them here; it has nothing to do with SQLite's rollback journal. An object's <i>reported state</i>
 * is what the events so far have said about that pod or node. After a gap, the journal compares a
 * new list with the reported states to find the changes that it missed.
 *
 * <h2>Invariants</h2>
 *
 * <ol>
 *   <li>An event, its object's new reported state and the new mark are committed in one transaction
 *       ({@link Batch}), so a restart resumes from exactly what was recorded.
 *   <li>A row is deleted only when Kafka has acknowledged it, or when a checkpoint satisfies its
 *       {@link DeliveryProof}. A published release also covers the earlier rows of its pod. A row
 *       without such proof stays, since consumers drop duplicates by ID. Three kinds of row are
 *       exceptions, and are dropped on purpose: an estimated cancellation of a pod that another
 *       publisher may have seen placed, a record that Kafka refuses, and the {@code StoreLost} gap
 *       of a new installation.
 *   <li>The publisher never advances the checkpoint past a row that still waits in its outbox.
 *   <li>Events with the same key, such as those of one pod, reach Kafka in order.
 *   <li>No loss is silent: what cannot be recorded or sent becomes a {@code stream.gap} event. But
 *       a replica publishes its own gap only after offering the Lease to one that watched
 *       meanwhile.
 *   <li>A checkpoint does not cover a pod that came and went within a published gap ({@link
 *       UnwatchedSpan}). A replica that saw the pod marks its rows as <i>owed</i>, and asks for the
 *       Lease to send them.
 * </ol>
 *
 * <h2>Example</h2>
 *
 * <p>A publishes and B stands by. Both record that pod P is placed at version 100. A sends the
 * event and writes the checkpoint 100, so B deletes its copy. Then B goes down, and so does Kafka.
 * A records that pod Q is placed at 110 and released at 120, and crashes with both events unsent. P
 * ends after that, while no replica is watching.
 *
 * <p>B restarts and lists the pods at version 130. It records a gap and, since P is missing from
 * the list, an estimated release of P. It knows nothing of Q. The Lease expires and B takes it.
 * When Kafka is back, B finds the gap at the head of its outbox and vacates the Lease as an offer.
 * Nobody accepts, so B takes the Lease again, adds the unwatched span from 100 to 130 to the
 * checkpoint, and sends the gap and P's release.
 *
 * <p>A restarts and reads the checkpoint 130. That is past the versions of Q's rows, so A would
 * normally delete them. But Q's whole life lies within the span, so the rows are owed and stay. A
 * asks for the Lease, B hands it over, and A sends them. If A had been back in time for the offer,
 * it would have sent them then.
 *
 * <h2>Where a change goes</h2>
 *
 * <p>A new event or field goes into the package {@code transition}, whose {@code LiveChanges} and
 * {@code MissedChanges} give each event its proof. {@code Trimming} decides what a standby deletes,
 * {@code lease.Election} who takes the Lease, and {@code publish.Publisher} when the holder gives
 * it up. {@code Storage} handles a failing disk. {@code Schema} and {@code lease.LeaseCodec} are
 * released formats, which need a migration. {@code RandomFaultsTest} checks the stream under random
 * crashes and outages, so run it after any change.
 */
@NullMarked
package io.gpuusher.events.outbox;

import org.jspecify.annotations.NullMarked;
