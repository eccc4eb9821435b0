package io.gpuusher.e2e.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import javax.net.SocketFactory;

/**
 * Measures the webhook's throughput against {@link Floor}. Many TLS connections send
 * AdmissionReviews at once, each as fast as it is answered.
 */
final class Admissions {
  private static final int CONNECTIONS = 32;
  private static final Duration WARM_UP_TURN = Duration.ofSeconds(4);

  /**
   * A server under one kind of load, with its results. Every request has a unique argument, or with
   * {@code newImages} a unique image, so that a cache of whole pods cannot help.
   */
  private record Contender(
      Server server, boolean newImages, Series perSecond, Series p99, Series cpuMicros) {
    Contender(Server server, boolean newImages) {
      this(server, newImages, new Series(), new Series(), new Series());
    }
  }

  private final SocketFactory tls;
  private final List<Review> reviews;
  private final Sizes sizes;
  private final AtomicLong stamps = new AtomicLong();

  Admissions(Rig rig, Calls calls, Sizes sizes) {
    this.tls = rig.sandbox.authority().sslContext().getSocketFactory();
    this.reviews = calls.reviews().stream().map(Review::new).toList();
    this.sizes = sizes;
  }

  Report run(Server usher, Server floor) {
    List.of(floor, usher).forEach(this::warmUp);
    Contender base = new Contender(floor, false);
    Contender sweeps = new Contender(usher, false);
    Contender strangers = new Contender(usher, true);
    Rounds.interleave(
        "admission",
        sizes.rounds,
        List.of(base, sweeps, strangers),
        contender -> turn(contender, sizes.turn()));
    Report report =
        new Report(
            "Admissions over TLS, %d connections, %,d nodes".formatted(CONNECTIONS, sizes.nodes));
    describe(report, "floor", base);
    compare(report, Pods.SHAPES + " kinds", sweeps, base);
    compare(report, "new images", strangers, base);
    return report;
  }

  private static void describe(Report report, String name, Contender contender) {
    report
        .row(name + ", a second", contender.perSecond())
        .row(name + ", p99 in ms", contender.p99())
        .row(name + ", CPU microseconds each", contender.cpuMicros());
  }

  private static void compare(Report report, String name, Contender ours, Contender base) {
    describe(report, "Usher, " + name, ours);
    report
        .atLeast(name + " / floor, a second", ours.perSecond().over(base.perSecond()), 0.3)
        .row(name + " / floor, p99", ours.p99().over(base.p99()));
  }

  /**
   * Warms up a server, partly over a single connection, because under full load the JIT compiler
   * gets too little CPU on a small machine.
   */
  private void warmUp(Server server) {
    Rounds.interleave(
        "warming up a webhook",
        sizes.warmUp,
        List.of(false, true),
        newImages -> {
          try (Wire wire = new Wire(tls, server.webhookPort())) {
            send(wire, newImages, 0, System.nanoTime() + WARM_UP_TURN.toNanos());
          }
          turn(new Contender(server, newImages), sizes.turn());
        });
  }

  private void turn(Contender contender, Duration length) {
    Server server = contender.server();
    List<Wire> wires =
        Stream.generate(() -> new Wire(tls, server.webhookPort())).limit(CONNECTIONS).toList();
    wires.forEach(wire -> wire.post("/mutate", reviews.get(0).withArgument(0)));
    List<Long> nanos = Collections.synchronizedList(new ArrayList<>());
    Duration cpu = server.cpu();
    long start = System.nanoTime();
    Rounds.inParallel(
        CONNECTIONS,
        CONNECTIONS,
        index ->
            nanos.addAll(
                send(wires.get(index), contender.newImages(), index, start + length.toNanos())));
    contender.perSecond().add(nanos.size() * 1e9 / (System.nanoTime() - start));
    contender.cpuMicros().add(server.cpu().minus(cpu).toNanos() / 1e3 / nanos.size());
    contender.p99().add(Series.percentileMillis(nanos, 99));
    wires.forEach(Wire::close);
    server.settle();
  }

  private List<Long> send(Wire wire, boolean newImages, int firstReview, long end) {
    List<Long> nanos = new ArrayList<>();
    for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
      Review review = reviews.get((firstReview + nanos.size()) % reviews.size());
      long stamp = stamps.incrementAndGet();
      wire.post("/mutate", newImages ? review.withImage(stamp) : review.withArgument(stamp));
      nanos.add(System.nanoTime() - start);
    }
    return nanos;
  }
}
