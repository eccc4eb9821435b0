package io.gpuusher.insight.doctor;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static io.gpuusher.insight.doctor.Examining.CUDA_12_4;
import static io.gpuusher.insight.doctor.Examining.NOW;
import static io.gpuusher.insight.doctor.Examining.fleet;
import static io.gpuusher.insight.doctor.Examining.sound;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.inference.ImageRule;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.workload.command.Launch;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.model.Models;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class KeepRuleTest {
  private static final String CUDA_13 = "nvidia/cuda:13.0.2-runtime";

  private static List<Finding> refused(Fleet fleet, List<ImageRule> rules) {
    NeedsResolver resolver =
        new NeedsResolver(
            Mode.WARN, CudaCompatibility.STRICT, rules, ImageConfigs.NONE, Models.NONE);
    return Examining.doctor(resolver).examine(fleet, NOW).findings().stream()
        .filter(finding -> finding.code() == Finding.Code.ENFORCE_WOULD_REFUSE)
        .toList();
  }

  private static Fleet on(Fixtures.NodeBuilder node, Fixtures.PodBuilder pod) {
    return fleet(List.of(node), pod.on("a"));
  }

  static Stream<Arguments> curable() {
    Pod pod = pod("p").image("private/app:1").on("a").build();
    Need recorded = NeedKind.MIN_CUDA.read("12.8", new Source(Source.Kind.IMAGE, "private/app:1"));
    Container second =
        new Container(
            "second",
            Container.Kind.APP,
            1,
            CUDA_13,
            Map.of(Fixtures.GPU, 1L),
            Map.of(),
            Launch.NONE,
            false);
    return Stream.of(
        argumentSet(
            "an older driver of the major",
            on(sound("a").driver("525.60.13"), pod("p").image(CUDA_12_4)),
            Map.of("cuda-compatibility", "relaxed")),
        argumentSet(
            "an older major", on(sound("a"), pod("p").image(CUDA_13)), Map.of("min-cuda", "12.4")),
        argumentSet(
            "a GPU that CUDA 13 dropped",
            on(sound("a").capability("7.0").driver("580.65.06"), pod("p").image(CUDA_13)),
            Map.of("min-cuda", "12.9")),
        argumentSet(
            "a number format",
            on(sound("a"), pod("p").args("--dtype=bfloat16")),
            Map.of("features", "int8")),
        argumentSet(
            "newer kernels",
            on(sound("a"), pod("p").env("TORCH_CUDA_ARCH_LIST", "8.0 9.0")),
            Map.of("cuda-archs", "7.5;8.0;9.0")),
        argumentSet(
            "a required driver",
            on(sound("a"), pod("p").env("NVIDIA_REQUIRE_DRIVER", "driver>=570")),
            Map.of("min-driver", "550")),
        argumentSet(
            "one of two images",
            on(sound("a"), pod("p").container(second)),
            Map.of("min-cuda", "12.4")),
        argumentSet(
            "what only the webhook could read",
            Fixtures.fleet(
                List.of(sound("a").build()),
                new TrackedPod(pod, new Needs(List.of(recorded), Mode.WARN, ""), true)),
            Map.of("min-cuda", "12.4")));
  }

  @ParameterizedTest
  @MethodSource("curable")
  void thePrintedRuleSettlesTheFinding(Fleet fleet, Map<String, String> needs) {
    List<Finding> findings = refused(fleet, List.of());
    assertThat(findings).hasSize(1);
    Field rule = Documents.parse(findings.get(0).rule()).get(0).root();
    String match = rule.get("match").text();

    assertThat(rule.get("needs").textMap()).isEqualTo(needs);
    assertThat(
            refused(
                fleet, List.of(new ImageRule(new Glob(match), Declaration.ofRule(match, needs)))))
        .isEmpty();
  }

  static Stream<Arguments> incurable() {
    return Stream.of(
        argumentSet("an annotation", on(sound("a"), pod("p").needs("min-driver", "570"))),
        argumentSet(
            "shared GPUs", on(sound("a").label("nvidia.com/gpu.replicas", "2"), pod("p").gpus(2))),
        argumentSet(
            "a rule that would refuse the image's pod on an unknown node",
            fleet(
                List.of(sound("a"), node("b")),
                pod("p").image(CUDA_13).on("a"),
                pod("q").image(CUDA_13).on("b"))));
  }

  @ParameterizedTest
  @MethodSource("incurable")
  void offersNoRuleThatWouldNotWork(Fleet fleet) {
    assertThat(refused(fleet, List.of()))
        .singleElement()
        .satisfies(
            finding -> {
              assertThat(finding.subjects()).containsExactly("default/p");
              assertThat(finding.rule()).isEmpty();
              assertThat(finding.fix()).contains("gpu-usher.io/mode: warn");
            });
  }
}
