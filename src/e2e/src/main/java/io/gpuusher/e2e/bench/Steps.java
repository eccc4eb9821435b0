package io.gpuusher.e2e.bench;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.PodDecoder;
import io.gpuusher.cluster.patch.PodPatch;
import io.gpuusher.core.admission.Admission;
import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Decision;
import io.gpuusher.core.admission.Mutation;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetBuilder;
import io.gpuusher.core.fleet.RuntimeClass;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.Options;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/**
 * JMH benchmarks of each step of an admission. The class is public because JMH generates
 * subclasses.
 */
@State(Scope.Thread)
public class Steps {
  private record Sample(Field json, Pod pod, Mutation mutation) {}

  private final Decoders readers = Decoders.defaults();
  private final Admission admission =
      new Admission(AdmissionSettings.DEFAULT, readers.resolver(), readers.catalogue());
  private final Fleet fleet = fleet(1000);
  private final List<byte[]> bodies =
      IntStream.range(0, Pods.SHAPES).mapToObj(Pods::waiting).map(Bulk::bytes).toList();
  private final List<Sample> samples = bodies.stream().map(this::sample).toList();
  private int turn;

  /** Runs each step in a JVM of its own, with the service's options. */
  static Report measure(Sizes sizes) {
    Options options =
        new OptionsBuilder()
            .include(Steps.class.getName())
            .mode(Mode.AverageTime)
            .timeUnit(TimeUnit.MICROSECONDS)
            .forks(1)
            .jvmArgs(Rig.serviceOptions(sizes).toArray(String[]::new))
            .warmupIterations(sizes.warmUp)
            .warmupTime(TimeValue.seconds(sizes.seconds))
            .measurementIterations(sizes.rounds)
            .measurementTime(TimeValue.seconds(sizes.seconds))
            .verbosity(VerboseMode.SILENT)
            .shouldFailOnError(true)
            .build();
    Rounds.progress("timing the steps of an admission");
    Report report = new Report("The steps of an admission, in microseconds");
    try {
      for (RunResult step : new Runner(options).run()) {
        Series micros = new Series();
        step.getAggregatedResult()
            .getIterationResults()
            .forEach(round -> micros.add(round.getPrimaryResult().getScore()));
        report.row(step.getPrimaryResult().getLabel(), micros);
      }
    } catch (RunnerException e) {
      throw new IllegalStateException("JMH failed: " + e.getMessage(), e);
    }
    return report;
  }

  @Benchmark
  public Field parse() {
    return Json.read(next(bodies), PodDecoder.FIELDS);
  }

  @Benchmark
  public Pod decode() {
    return readers.pods().decode(next(samples).json(), "default");
  }

  @Benchmark
  public Decision decide() {
    return admission.decide(next(samples).pod(), fleet);
  }

  @Benchmark
  public byte[] patch() {
    Sample sample = next(samples);
    return Bulk.bytes(PodPatch.of(sample.json().node(), sample.mutation()));
  }

  private <T> T next(List<T> inputs) {
    turn = (turn + 1) % inputs.size();
    return inputs.get(turn);
  }

  private Sample sample(byte[] body) {
    Field json = Json.read(body, PodDecoder.FIELDS);
    Pod pod = readers.pods().decode(json, "default");
    return new Sample(json, pod, ((Decision.Admitted) admission.decide(pod, fleet)).mutation());
  }

  private Fleet fleet(int nodes) {
    FleetBuilder builder = new FleetBuilder(readers.catalogue());
    builder.setCluster(ClusterFacts.NONE.withRuntimeClass("nvidia", RuntimeClass.of("nvidia")));
    for (int index = 0; index < nodes; index++) {
      builder.putNode(readers.node(Field.root(Nodes.node(index))));
    }
    return builder.snapshot();
  }
}
