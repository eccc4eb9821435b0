package io.gpuusher.core.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.NodePool;
import io.gpuusher.core.node.InstanceType;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StartingNodesTest {
  private static Fixtures.NodeBuilder launched(String name) {
    return Fixtures.node(name)
        .label(NodePool.LABEL, "gpu")
        .label(InstanceType.LABEL, "g6.xlarge")
        .created(Scheduling.START);
  }

  private static Fixtures.PodBuilder cuda13() {
    return Fixtures.pod("p").image("nvidia/cuda:13.0.0-runtime-ubuntu24.04");
  }

  @Test
  void aPodWaitsForTheLabelsThatCouldRefuseIt() {
    var scheduling = new Scheduling(launched("new"));
    assertThat(scheduling.filter(cuda13())).containsEntry("new", "NodeReserved");

    scheduling.put(launched("new").driver("550.54.15"));
    assertThat(scheduling.filter(cuda13())).containsEntry("new", "DriverTooOld");

    scheduling.put(launched("new").driver("580.65.06"));
    assertThat(scheduling.filter(cuda13())).containsEntry("new", "passes");
  }

  @Test
  void thePodIsWokenWhenNoLabelsCome() {
    var scheduling = new Scheduling(launched("new"));
    scheduling.filter(cuda13());

    scheduling.now = Scheduling.START.plus(StartingNodes.LONGEST_WAIT).minusSeconds(1);
    assertThat(scheduling.placement.catchUp(scheduling.fleet.snapshot())).isEmpty();
    scheduling.now = Scheduling.START.plus(StartingNodes.LONGEST_WAIT);
    assertThat(scheduling.placement.catchUp(scheduling.fleet.snapshot())).hasSize(1);

    scheduling.put(launched("next").created(scheduling.now));
    assertThat(scheduling.filter(cuda13())).isEqualTo(Map.of("new", "passes", "next", "passes"));
  }

  @Test
  void nothingWaitsWithoutANeedAPoolOrANewNode() {
    assertThat(new Scheduling(launched("n")).filter(Fixtures.pod("plain")))
        .containsEntry("n", "passes");
    assertThat(new Scheduling(Fixtures.node("n").created(Scheduling.START)).filter(cuda13()))
        .containsEntry("n", "passes");
    assertThat(
            new Scheduling(launched("n").created(Scheduling.START.minusSeconds(3600)))
                .filter(cuda13()))
        .containsEntry("n", "passes");
  }
}
