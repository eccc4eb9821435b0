package io.gpuusher.e2e.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Measures the latency of filter plus prioritize over HTTP against {@link Floor}, one pod at a time
 * as kube-scheduler calls them.
 */
final class Latency {
  private static final Duration WARM_UP = Duration.ofSeconds(8);

  private record Contender(Server server, List<byte[]> calls, Series p50, Series p99) {
    Contender(Server server, List<byte[]> calls) {
      this(server, calls, new Series(), new Series());
    }
  }

  private final Calls calls;
  private final Sizes sizes;

  Latency(Calls calls, Sizes sizes) {
    this.calls = calls;
    this.sizes = sizes;
  }

  Report run(Server usher, Server floor) {
    List<byte[]> all = calls.offers(sizes.nodes);
    Contender base = new Contender(floor, all);
    Contender ours = new Contender(usher, all);
    Contender tenth = new Contender(usher, calls.offers(sizes.nodes / 10));
    warmUp(usher, all);
    warmUp(floor, all);
    Rounds.interleave(
        "latency",
        sizes.rounds,
        List.of(base, ours, tenth),
        contender -> {
          List<Long> nanos = time(contender.server(), contender.calls(), sizes.turn());
          contender.p50().add(Series.percentileMillis(nanos, 50));
          contender.p99().add(Series.percentileMillis(nanos, 99));
        });
    return new Report("Filter plus prioritize, %,d node names, in ms".formatted(sizes.nodes))
        .row("floor, p50", base.p50())
        .row("floor, p99", base.p99())
        .row("Usher, p50", ours.p50())
        .row("Usher, p99", ours.p99())
        .row("Usher, p50, a tenth of the names", tenth.p50())
        .atMost("Usher / floor, p99", ours.p99().over(base.p99()), 3)
        .atMost("all names / a tenth, p50", ours.p50().over(tenth.p50()), 10);
  }

  private static void warmUp(Server server, List<byte[]> calls) {
    Rounds.progress("warming up an extender");
    time(server, calls, WARM_UP);
  }

  /**
   * Returns the nanoseconds of each pair of calls. Prioritize also gets every node, which is more
   * than filter would have left.
   */
  private static List<Long> time(Server server, List<byte[]> calls, Duration length) {
    List<Long> nanos = new ArrayList<>();
    try (Wire wire = server.extender()) {
      long end = System.nanoTime() + length.toNanos();
      for (long start = System.nanoTime(); start < end; start = System.nanoTime()) {
        byte[] call = calls.get(nanos.size() % calls.size());
        wire.post("/filter", call);
        wire.post("/prioritize", call);
        nanos.add(System.nanoTime() - start);
      }
    }
    server.settle();
    return nanos;
  }
}
