package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.differential.Batch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that set the size and length of the benchmarks. The defaults make a short run. */
final class Sizes {
  @Option(names = "--nodes", paramLabel = "N", description = "Nodes in the cluster.")
  int nodes = 1000;

  @Option(
      names = "--layout",
      paramLabel = "NAME",
      description = "half or full (90%%) for the GPUs in use; sparse gives one node in ten GPUs.")
  Layout layout = Layout.HALF;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "throughput: a value of the chart.")
  List<String> values = new ArrayList<>();

  @Option(
      names = "--cold",
      paramLabel = "MIX",
      split = ",",
      description =
          "throughput: the pods for a service that has just started: plain, anti_affinity, volume or public.")
  List<PodMix> cold = new ArrayList<>(List.of(PodMix.PLAIN));

  @Option(
      names = "--warm",
      paramLabel = "MIX",
      split = ",",
      description = "throughput: the pods for a service that has been warmed up.")
  List<PodMix> warm = new ArrayList<>(List.of(PodMix.PLAIN));

  @Option(names = "--only-cold", description = "throughput: leave out the warm service.")
  boolean onlyCold;

  @Option(
      names = "--rounds",
      paramLabel = "N",
      description = "Turns of each contender, after warming up.")
  int rounds = 3;

  @Option(
      names = "--warm-up",
      paramLabel = "N",
      description = "throughput, admission, steps: turns of each server that are not counted.")
  int warmUp = 4;

  @Option(names = "--pods", paramLabel = "N", description = "throughput: pods in a turn.")
  int pods = 600;

  @Option(
      names = "--seconds",
      paramLabel = "N",
      description = "latency, admission, steps: the length of a turn.")
  int seconds = 2;

  @Option(
      names = "--heap-pods",
      paramLabel = "N",
      description = "heap: pods in the cluster, with and without GPUs.")
  int heapPods = 10_000;

  @Option(names = "--lifetimes", paramLabel = "N", description = "heap: pods to create and delete.")
  int lifetimes = 5_000;

  @Option(names = "--soak-pods", paramLabel = "N", description = "soak: pod lifetimes.")
  int soakPods = 20_000;

  @Option(names = "--soak-rate", paramLabel = "N", description = "soak: new pods a second.")
  int soakRate = 80;

  @Option(
      names = "--seed",
      paramLabel = "N",
      description = "soak: chooses the pods and the faults. differential: the first seed.")
  long seed = 1;

  @Option(
      names = "--seeds",
      paramLabel = "N",
      description = "differential: how many seeds, in batches of ten.")
  int seeds = 200;

  @Option(names = "--events", paramLabel = "N", description = "usage: events in the topic.")
  int events = 1_000_000;

  @Option(
      names = "--trace",
      paramLabel = "FOLDER",
      description =
          "claims and defrag: the CSV files of Alibaba's GPU trace, in place of a made-up one.")
  @Nullable Path trace;

  @Option(
      names = "--jvm",
      paramLabel = "OPTION",
      description = "One more option for the service's JVM.")
  List<String> jvm = new ArrayList<>();

  @Option(
      names = "--jfr",
      paramLabel = "FOLDER",
      description = "Leave a flight recording of the service here.")
  @Nullable Path jfr;

  Duration turn() {
    return Duration.ofSeconds(seconds);
  }

  void check() {
    require(jfr == null || Files.isDirectory(jfr), "--jfr must be a folder that exists");
    require(nodes >= 100, "--nodes must be at least 100");
    require(
        rounds >= 1 && warmUp >= 1 && seconds >= 1,
        "--rounds, --warm-up and --seconds must be at least 1");
    require(
        soakPods >= 1 && soakRate >= 1 && events >= 2,
        "--soak-pods and --soak-rate must be at least 1, and --events 2");
    require(
        seeds > 0 && seeds % Batch.SEEDS == 0,
        "--seeds must be a multiple of " + Batch.SEEDS + ", such as 200");
    require(pods >= 20, "--pods must be at least 20");
    require(heapPods >= 0 && lifetimes >= 0, "--heap-pods and --lifetimes cannot be negative");
  }

  static void require(boolean holds, String message) {
    if (!holds) {
      throw new IllegalArgumentException(message);
    }
  }
}
