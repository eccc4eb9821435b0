package io.gpuusher.events;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.failure.Cause;
import io.gpuusher.core.failure.Crash;
import io.gpuusher.core.failure.GpuContainers;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.pod.PodStatus;
import io.gpuusher.events.lease.LeaseState;
import io.gpuusher.events.lease.LeaseStore;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A cluster with its history, a Lease, a topic and a clock, all in memory and on one thread. */
final class World implements InstantSource {
  static final Instant START = Instant.parse("2026-03-01T12:00:00Z");

  /** One watch event: a pod or a node. */
  record Happening(long version, TrackedPod pod, Node node, boolean deleted) {}

  final List<Happening> history = new ArrayList<>();
  final List<Replica> replicas = new ArrayList<>();
  final Map<String, TrackedPod> pods = new LinkedHashMap<>();
  final Map<String, Node> nodes = new LinkedHashMap<>();
  final Topic topic = new Topic();
  final Path folder;
  LeaseState lease = LeaseState.ABSENT;
  long version = 100;
  private Instant now = START;

  World(Path folder) {
    this.folder = folder;
    put(Fixtures.node("a100").a100().gpus(8).build());
  }

  /** Each reading is a little later than the last, as on a real clock. */
  @Override
  public Instant instant() {
    now = now.plusMillis(1);
    return now;
  }

  /** Returns the time without advancing the clock. */
  Instant now() {
    return now;
  }

  Replica replica(String name) {
    var replica = new Replica(this, name);
    replicas.add(replica);
    return replica;
  }

  /** Lets every replica work, in rounds of one second. */
  void run(int seconds) {
    for (int i = 0; i < seconds; i++) {
      replicas.forEach(Replica::round);
      pass(Duration.ofSeconds(1));
    }
  }

  /** Runs the replicas for long enough that a Lease can expire or be handed over. */
  void settle() {
    run(30);
  }

  void pass(Duration time) {
    now = now.plus(time);
  }

  void put(Node node) {
    Node versioned = node.at(String.valueOf(++version));
    nodes.put(node.name(), versioned);
    history.add(new Happening(version, null, versioned, false));
  }

  void removeNode(String name) {
    history.add(new Happening(++version, null, nodes.remove(name).at("" + version), true));
  }

  /** The pod's UID is {@code uid-} and its name. */
  String create(String name) {
    return create(Fixtures.pod(name));
  }

  String create(Fixtures.PodBuilder builder) {
    var status = new PodStatus("Pending", "", null, seconds(), null, null, null, null);
    TrackedPod tracked = builder.status(status).tracked();
    record(tracked, tracked.pod().spec(), status, false);
    return tracked.uid();
  }

  String runPod(String name) {
    String uid = create(name);
    bind(uid, "a100");
    return uid;
  }

  void refuse(String uid, String message) {
    TrackedPod pod = pods.get(uid);
    var condition = new PodStatus.Scheduled(false, "Unschedulable", message, seconds());
    record(pod, pod.pod().spec(), status(pod, "Pending", condition, null, null), false);
  }

  void bind(String uid, String node) {
    TrackedPod pod = pods.get(uid);
    var condition = new PodStatus.Scheduled(true, "", "", seconds());
    record(
        pod,
        pod.pod().spec().withNodeName(node),
        status(pod, "Pending", condition, null, null),
        false);
  }

  void recordFailure(String uid, String cause) {
    TrackedPod pod = pods.get(uid);
    PodStatus was = pod.pod().status();
    var failure = new GpuContainers.Recorded(Cause.named(cause).orElseThrow(), "main", seconds());
    record(
        pod,
        pod.pod().spec(),
        new PodStatus(
            "Running",
            "",
            was.scheduled(),
            was.created(),
            null,
            null,
            null,
            null,
            null,
            new GpuContainers(null, List.of(), false, failure, null)),
        false);
  }

  /** Ends the pod in a crash loop, as a Job does when it reaches its back-off limit. */
  void crash(String uid, int restarts) {
    TrackedPod pod = pods.get(uid);
    PodStatus was = pod.pod().status();
    var crash =
        new Crash("main", "Error", 1L, restarts, seconds(), Duration.ofSeconds(5), null, true);
    record(
        pod,
        pod.pod().spec(),
        new PodStatus(
            "Failed",
            "",
            was.scheduled(),
            was.created(),
            null,
            seconds(),
            null,
            null,
            null,
            new GpuContainers(null, List.of(), false, null, crash)),
        false);
  }

  void finish(String uid, String phase) {
    TrackedPod pod = pods.get(uid);
    record(
        pod,
        pod.pod().spec(),
        status(pod, phase, pod.pod().status().scheduled(), seconds(), null),
        false);
  }

  /** Fails a pod without a container's finish time, as when its node is lost. */
  void failWithoutTime(String uid) {
    TrackedPod pod = pods.get(uid);
    record(
        pod,
        pod.pod().spec(),
        status(pod, "Failed", pod.pod().status().scheduled(), null, null),
        false);
  }

  /**
   * Simulates a backup of etcd. The returned action restores the pods, the Lease and the resource
   * version.
   */
  Runnable backUp() {
    Map<String, TrackedPod> savedPods = Map.copyOf(pods);
    LeaseState savedLease = lease;
    long savedVersion = version;
    return () -> {
      pods.clear();
      pods.putAll(savedPods);
      lease = savedLease;
      version = savedVersion;
    };
  }

  void delete(String uid) {
    TrackedPod pod = pods.get(uid);
    PodStatus last = pod.pod().status();
    record(
        pod,
        pod.pod().spec(),
        status(pod, last.phase(), last.scheduled(), last.ended(), seconds()),
        true);
  }

  LeaseStore leaseStore() {
    return new LeaseStore() {
      private String read = "";

      @Override
      public LeaseState read() {
        read = lease.version();
        return lease;
      }

      @Override
      public boolean write(LeaseState next) {
        if (!read.equals(lease.version())) {
          return false;
        }
        read = String.valueOf(++version);
        lease =
            new LeaseState(
                read,
                next.holder(),
                next.duration(),
                next.checkpoint(),
                next.offer(),
                next.wantedBy());
        return true;
      }
    };
  }

  void close() {
    replicas.forEach(Replica::kill);
  }

  private Instant seconds() {
    return Instant.ofEpochSecond(now.getEpochSecond());
  }

  private static PodStatus status(
      TrackedPod pod, String phase, PodStatus.Scheduled scheduled, Instant ended, Instant deleted) {
    return new PodStatus(
        phase, "", scheduled, pod.pod().status().created(), null, ended, deleted, deleted);
  }

  private void record(TrackedPod before, PodSpec spec, PodStatus status, boolean deleted) {
    Pod old = before.pod();
    Pod pod = old.withResourceVersion("" + ++version).withSpec(spec).withStatus(status);
    var tracked = new TrackedPod(pod, before.needs(), before.mutated());
    pods.compute(pod.uid(), (uid, known) -> deleted ? null : tracked);
    history.add(new Happening(version, tracked, null, deleted));
  }
}
