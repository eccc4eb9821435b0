package io.gpuusher.cluster.decode;

import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.admission.affinity.AffinityCase;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.gpu.cuda.Feature;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.gpu.cuda.RequireExpression;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.MinCuda;
import io.gpuusher.core.needs.MinMemory;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.OlderDrivers;
import io.gpuusher.core.needs.Source;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class NeedsJsonTest {
  private static TrackedPod track(String annotation) {
    return Decoders.defaults()
        .tracker()
        .track(
            pod("p").image("a.test/b:cu118").annotation(NeedsJson.ANNOTATION, annotation).build(),
            ClusterFacts.NONE);
  }

  @Property(seed = "5", tries = 300)
  void whatIsRecordedIsReadBack(@ForAll long seed) {
    Needs needs = NeedsResolver.DEFAULT.resolve(AffinityCase.of(seed).pod(), null).needs();

    assertThat(NeedsJson.recorded(NeedsJson.annotation(needs)).map(Needs::all))
        .contains(needs.all());
  }

  @Test
  void recordsTheGpusOnWhichThePodRanWellWithTheirMemory() {
    var needs = new Needs(List.of(), Mode.ENFORCE, "", Map.of("Tesla-T4@535", 15_360L));

    assertThat(NeedsJson.recorded(NeedsJson.annotation(needs))).contains(needs);
  }

  /** Pods keep this annotation through upgrades, so this text must always open. */
  @Test
  void opensVersionOne() {
    TrackedPod tracked =
        track(
            """
        {"version":1,"mode":"enforce","needs":[
          {"name":"features","value":"bf16","from":"argument","detail":"--dtype bfloat16"},
          {"name":"min-cuda","value":"12.4","from":"image","detail":"a.test/b:1","relaxed":true,"olderBranches":"driver>=470,driver<471"}]}""");

    assertThat(tracked.mutated()).isTrue();
    assertThat(tracked.needs().all())
        .containsExactly(
            Need.of(
                MinCapability.of(List.of(Feature.BF16)),
                new Source(Source.Kind.ARGUMENT, "--dtype bfloat16")),
            Need.of(
                new MinCuda(
                    Version.of(12, 4),
                    CudaCompatibility.RELAXED,
                    new OlderDrivers(
                        false,
                        RequireExpression.parse("driver>=470,driver<471"),
                        null,
                        false,
                        false,
                        Set.of())),
                new Source(Source.Kind.IMAGE, "a.test/b:1")));
  }

  /**
   * The first release reads only {@code needs}, and would refuse nodes for a likely need that was
   * stored there.
   */
  @Test
  void keepsWhatIsNewApartAndSkipsWhatIsLater() {
    var likely =
        new Need(
            new MinMemory(
                MemorySize.parse("40G"), new MinMemory.Estimate(80_000, 50_000, 90, 30_000, 1024)),
            new Source(Source.Kind.ARGUMENT, "m"),
            Certainty.LIKELY);
    String record = NeedsJson.annotation(new Needs(List.of(likely), Mode.ENFORCE, ""));

    assertThat(Json.read(record).get("needs").items()).isEmpty();
    assertThat(
            NeedsJson.recorded(
                record.replace("\"moreNeeds\":[", "\"moreNeeds\":[{\"name\":\"later\"},")))
        .map(Needs::all)
        .contains(List.of(likely));
  }

  static Stream<String> unreadable() {
    return Stream.of(
        "",
        "{}",
        "[",
        "null",
        "{\"version\":2,\"needs\":[]}",
        "{\"version\":1,\"needs\":[{\"name\":\"x\"}]}",
        "{\"version\":1,\"needs\":[]}" + " ".repeat(50_000));
  }

  @ParameterizedTest(name = "{index}")
  @MethodSource("unreadable")
  void derivesTheNeedsWhenTheRecordIsUnreadable(String annotation) {
    assertThat(track(annotation).mutated()).isFalse();
    assertThat(track(annotation).needs().all()).extracting(Need::value).containsExactly("11.8");
  }
}
