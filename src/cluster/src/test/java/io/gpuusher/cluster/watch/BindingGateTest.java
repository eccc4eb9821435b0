package io.gpuusher.cluster.watch;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Json;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BindingGateTest {
  private final FleetAssembler assembler = new FleetAssembler(Decoders.defaults(), "");
  private final Pod pod =
      Decoders.defaults()
          .pods()
          .decode(
              Json.read(
                  """
                  {"metadata": {"namespace": "lab", "uid": "p"},
                   "spec": {"nodeName": "n", "containers": [{"resources": {"limits": {"nvidia.com/gpu": 1}}}]}}"""));
  private final AtomicInteger looks = new AtomicInteger();

  @Test
  void aBoundPodWaitsForItsNamespace() {
    Fleet before = assembler.snapshot();
    assembler.setNamespace("lab", Json.read("{}"));
    Fleet after = assembler.snapshot();

    new BindingGate(() -> Optional.of(looks.incrementAndGet() < 3 ? before : after)).await(pod);

    assertThat(looks).hasValue(3);
  }

  @Test
  void onceOnePodHasWaitedInVainTheOthersOfItsBurstDoNot() {
    Fleet stale = assembler.snapshot();
    var gate =
        new BindingGate(
            () -> {
              looks.incrementAndGet();
              return Optional.of(stale);
            });
    gate.await(pod);
    looks.set(0);

    for (int i = 0; i < 300; i++) {
      gate.await(pod);
    }

    assertThat(looks).hasValue(300);
  }
}
