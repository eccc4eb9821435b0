package io.gpuusher.e2e.dra;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.pod.GpuDemand;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.e2e.stage.DraJson.Gpu;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Pods that ask for a device class as a resource, for which the scheduler makes the claim. */
class DeviceClassResourceTest {
  private static final String PREFIX = "deviceclass.resource.kubernetes.io/";

  private final DraFleet world =
      new DraFleet()
          .node("mixed", Gpu.T4, Gpu.A100)
          .node("good", Gpu.A100, Gpu.A100)
          .node(NodeJson.a100("plugin", 2));

  private static PodJson asking(String name, int gpus) {
    return PodJson.of(name, 0).limit(PREFIX + GpuResources.DRIVER, gpus);
  }

  @Test
  void theyNeedSlicesAndMayGetAnyGpuOfTheNode() {
    PodJson pod = asking("p", 1).needs("features", "bf16");

    assertThat(world.objections(pod, "good")).isEmpty();
    assertThat(world.objections(pod, "mixed")).isEqualTo("ComputeCapabilityTooLow");
    assertThat(world.objections(pod, "plugin")).isEqualTo("GpuResourceMissing");
    assertThat(world.objections(asking("p", 3), "good")).isEqualTo("NotEnoughGpus");
  }

  @Test
  void theirGpusCountOnceWhenTheSchedulersClaimNamesThem() {
    PodJson holder = asking("holder", 1).spec("nodeName: good");
    holder.json().withObject("/status/extendedResourceClaimStatus").put("resourceClaimName", "own");
    world.claim("own", "good", "gpu-1").pod(holder);

    GpuDemand demand = world.fleet().pod("holder").orElseThrow().pod().demand();
    assertThat(demand.asWritten()).isEqualTo(Map.of(GpuResources.DRIVER, 1L));
    assertThat(demand.claimed().devices()).containsExactly("gpu-1");
    assertThat(world.objections(asking("p", 1), "good")).isEmpty();
    assertThat(world.objections(asking("p", 2), "good")).isEqualTo("GpusInUse");
  }

  @Test
  void aClassOfOtherDevicesIsNoGpu() {
    assertThat(world.read(PodJson.of("p", 0).limit(PREFIX + "nic.example.com", 1)).isGpuPod())
        .isFalse();
  }
}
