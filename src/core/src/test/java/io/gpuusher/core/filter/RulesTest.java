package io.gpuusher.core.filter;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.verdict.Verdict;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class RulesTest {
  private static final String FITS = "fits";
  private static final String LAST = "ranks last";
  private static final String MIG = "nvidia.com/mig-1g.10gb";
  private static final String CUDA_13 =
      "cuda>=13.0 brand=tesla,driver>=535,driver<536 brand=nvidia,driver>=550,driver<551";

  private static PodBuilder needs(String key, String value) {
    return pod("p").needs(key, value);
  }

  private static PodBuilder relaxed() {
    return needs("cuda-compatibility", "relaxed");
  }

  private static NodeBuilder gpu(String capability) {
    return node("n").capability(capability);
  }

  private static NodeBuilder driver(String version) {
    return node("n").a100().driver(version);
  }

  private static Verdict judge(PodBuilder pod, NodeBuilder node) {
    return Rules.judge(
        new PodRequirements(pod.tracked().needs(), pod.build().demand(), "nvidia"),
        node.build().facts());
  }

  static Stream<Arguments> cases() {
    return Stream.of(
        argumentSet("no needs fit an unlabelled node", pod("p"), node("n"), FITS),
        argumentSet(
            "bf16 on 7.5", needs("features", "bf16"), gpu("7.5"), "ComputeCapabilityTooLow"),
        argumentSet("bf16 on 8.0", needs("features", "bf16"), gpu("8.0"), FITS),
        argumentSet("fp8 on 8.6", needs("features", "fp8"), gpu("8.6"), "ComputeCapabilityTooLow"),
        argumentSet("fp8 on 10.0, which is not 1.0", needs("features", "fp8"), gpu("10.0"), LAST),
        argumentSet(
            "a declared need on an unknown node",
            needs("features", "bf16"),
            node("n"),
            "FactUnknown"),
        argumentSet(
            "an inferred need on an unknown node",
            pod("p").args("--dtype=bfloat16").image("a.test/b:cu124"),
            node("n"),
            LAST),
        argumentSet(
            "declared kernels on too new a GPU",
            needs("cuda-archs", "5.0;8.0;9.0"),
            gpu("12.0"),
            "NoKernelImage"),
        argumentSet(
            "inferred kernels on too new a GPU",
            pod("p").env("TORCH_CUDA_ARCH_LIST", "8.0 9.0"),
            gpu("12.0"),
            LAST),
        argumentSet(
            "inferred kernels on too old a GPU",
            pod("p").env("TORCH_CUDA_ARCH_LIST", "8.0 9.0"),
            gpu("7.5"),
            "NoKernelImage"),
        argumentSet("CUDA 12.2 on 535", needs("min-cuda", "12.2"), driver("535.54.03"), FITS),
        argumentSet(
            "CUDA 12.2 on 525", needs("min-cuda", "12.2"), driver("525.147.05"), "DriverTooOld"),
        argumentSet(
            "CUDA 12.10 is above 12.9",
            needs("min-cuda", "12.10"),
            driver("575.51"),
            "DriverTooOld"),
        argumentSet("CUDA 13 on 570", needs("min-cuda", "13.0"), driver("570.26"), "DriverTooOld"),
        argumentSet(
            "CUDA 13 on Volta",
            needs("min-cuda", "13.0"),
            gpu("7.0").driver("580.65.06"),
            "ComputeCapabilityTooLow"),
        argumentSet(
            "a driver after the table runs known CUDA",
            needs("min-cuda", "13.3"),
            driver("700.1"),
            FITS),
        argumentSet(
            "and may run later CUDA", pod("p").env("CUDA_VERSION", "14.0"), driver("700.1"), LAST),
        argumentSet(
            "relaxed takes the same major",
            relaxed().needs("min-cuda", "12.8"),
            driver("525.60.13"),
            LAST),
        argumentSet(
            "but not an older one",
            relaxed().needs("min-cuda", "12.8"),
            driver("470.82"),
            "DriverTooOld"),
        argumentSet(
            "unless the image lets it in",
            relaxed().env("NVIDIA_REQUIRE_CUDA", CUDA_13),
            driver("550.54.15"),
            LAST),
        argumentSet(
            "which strict ignores",
            needs("cuda-compatibility", "strict").env("NVIDIA_REQUIRE_CUDA", CUDA_13),
            driver("550.54.15"),
            "DriverTooOld"),
        argumentSet(
            "the branches have holes",
            relaxed().env("NVIDIA_REQUIRE_CUDA", CUDA_13),
            driver("545.23"),
            "DriverTooOld"),
        argumentSet(
            "and leave GeForce out",
            relaxed().env("NVIDIA_REQUIRE_CUDA", CUDA_13),
            node("n").product("NVIDIA-GeForce-RTX-4090").driver("550.120"),
            "DriverTooOld"),
        argumentSet(
            "NGC's cuda>=9.0 lets nothing in",
            relaxed().env("CUDA_VERSION", "13.0.1.012").env("NVIDIA_REQUIRE_CUDA", "cuda>=9.0"),
            driver("570.26"),
            "DriverTooOld"),
        argumentSet(
            "a comma is AND",
            pod("p").env("NVIDIA_REQUIRE_CUDA", "cuda>=12.0,driver>=550"),
            driver("535.54.03"),
            "DriverTooOld"),
        argumentSet(
            "a space is OR",
            pod("p").env("NVIDIA_REQUIRE_X", "arch>=9.0 driver>=450"),
            driver("535.54.03"),
            FITS),
        argumentSet(
            "driver=535 is not 535.54",
            pod("p").env("NVIDIA_REQUIRE_DRIVER", "driver=535"),
            driver("535.54.03"),
            "DriverTooOld"),
        argumentSet(
            "an arch requirement",
            pod("p").env("NVIDIA_REQUIRE_ARCH", "ARCH>=8.6"),
            gpu("8.0"),
            "ComputeCapabilityTooLow"),
        argumentSet(
            "a bad term counts only when reached",
            pod("p").env("NVIDIA_REQUIRE_X", "arch>=9.0 nonsense==1 arch>=1"),
            gpu("8.0"),
            "ComputeCapabilityTooLow"),
        argumentSet(
            "driver parts are numbers", needs("min-driver", "550.54.15"), driver("550.120"), FITS),
        argumentSet(
            "one revision short",
            needs("min-driver", "550.54.15"),
            driver("550.54.14"),
            "DriverTooOld"),
        argumentSet(
            "a branch alone proves a branch", needs("min-driver", "550"), driver("550"), FITS),
        argumentSet("but no revision", needs("min-driver", "550.54"), driver("550"), "FactUnknown"),
        argumentSet("80G on an H100", needs("min-gpu-memory", "80G"), node("n").h100(), FITS),
        argumentSet(
            "80Gi on an H100",
            needs("min-gpu-memory", "80Gi"),
            node("n").h100(),
            "GpuMemoryTooSmall"),
        argumentSet("an exact size", needs("min-gpu-memory", "15360Mi"), node("n").t4(), FITS),
        argumentSet(
            "a slice, not its card",
            needs("min-gpu-memory", "10Gi").gpus(MIG, 1),
            node("n").h100().label(MIG + ".memory", "9984"),
            "GpuMemoryTooSmall"),
        argumentSet(
            "an unlabelled slice by its name",
            needs("min-gpu-memory", "8G").gpus(MIG, 1),
            node("n"),
            FITS),
        argumentSet(
            "an A100 of either size",
            needs("min-gpu-memory", "60G"),
            node("n").label("karpenter.k8s.aws/instance-gpu-name", "a100"),
            "FactUnknown"),
        argumentSet(
            "two of a time-sliced GPU",
            pod("p").gpus(2),
            node("n").label("nvidia.com/gpu.replicas", "4"),
            "SharedGpu"),
        argumentSet(
            "two under MPS",
            pod("p").gpus(2),
            node("n").label("nvidia.com/gpu.sharing-strategy", "mps"),
            "SharedGpu"),
        argumentSet(
            "one of a time-sliced GPU",
            pod("p"),
            node("n").label("nvidia.com/gpu.replicas", "4"),
            FITS),
        argumentSet(
            "labels of one GPU in three",
            needs("features", "bf16"),
            node("n").a100().label("nvidia.com/gpu.count", "1").gpus(3),
            "FactUnknown"),
        argumentSet(
            "an upgrade that is queued",
            pod("p"),
            node("n").label("nvidia.com/gpu-driver-upgrade-state", "upgrade-required"),
            FITS),
        argumentSet(
            "an upgrade under way",
            pod("p"),
            node("n").label("nvidia.com/gpu-driver-upgrade-state", "cordon-required"),
            "DriverUpgrading"),
        argumentSet(
            "an upgrade that failed",
            pod("p"),
            node("n").label("nvidia.com/gpu-driver-upgrade-state", "upgrade-failed"),
            "DriverUpgrading"),
        argumentSet(
            "a lost handler", pod("p"), node("n").handlers("", "runc"), "RuntimeHandlerMissing"),
        argumentSet("a listed handler", pod("p"), node("n").handlers("runc", "nvidia"), FITS),
        argumentSet(
            "a faulty free GPU", pod("p"), node("n").devices(device("", false)), "GpuUnhealthy"),
        argumentSet("a faulty GPU in use", pod("p"), node("n").devices(device("a/b", false)), FITS),
        argumentSet(
            "a lost GPU in use", pod("p"), node("n").devices(device("a/b", true)), "GpuUnhealthy"),
        argumentSet(
            "every reason, in order",
            needs("features", "bf16").needs("min-cuda", "12.8").needs("min-gpu-memory", "40G"),
            node("n").t4(),
            "ComputeCapabilityTooLow DriverTooOld GpuMemoryTooSmall"));
  }

  private static Device device(String holder, boolean lost) {
    return new Device(0, "GPU-0", holder, "", false, lost, "ECC", null, StatedFacts.NONE);
  }

  @ParameterizedTest
  @MethodSource("cases")
  void judges(PodBuilder pod, NodeBuilder node, String expected) {
    Verdict verdict = judge(pod, node);

    String refusals =
        verdict.objections().stream()
            .map(refusal -> refusal.code().toString())
            .collect(joining(" "));
    assertThat(verdict.reasons().isEmpty() ? FITS : verdict.fitsNow() ? LAST : refusals)
        .isEqualTo(expected);
  }

  @Test
  void saysTheNeedItsSourceAndWhetherItIsOnlyARisk() {
    PodBuilder pod = pod("p").image("nvidia/cuda:12.4.1-runtime");

    assertThat(judge(pod, driver("525.147.05")).objections().get(0).message(30))
        .isEqualTo(
            "needs CUDA 12.4 (image nvidia/cuda:12.4.1-runtime); 30 nodes have driver 525, which supports 12.0 (at risk, not certain to fail)");
    assertThat(judge(pod, driver("470.82")).objections().get(0).message())
        .endsWith("the node has driver 470, which supports 11.4");
    assertThat(judge(pod, driver("525.147.05"))).isEqualTo(judge(pod, driver("525.60.13")));
  }

  @Test
  void suggestsDecimalGigabytes() {
    assertThat(judge(needs("min-gpu-memory", "80Gi"), node("n").h100()).objections().get(0).fix())
        .startsWith("write 80G in place of 80Gi");
  }
}
