package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.pod.NodeConstraints;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GpuArchitecturesTest {
  private static final String LABEL = "kubernetes.io/arch";

  @ParameterizedTest(name = "GPU nodes [{0}], pod pinned to [{1}]")
  @CsvSource({
    "amd64, '', amd64",
    "amd64 ppc64le, '', amd64 ppc64le",
    "'', '', amd64 arm64",
    "unlabelled, '', amd64 arm64",
    "amd64, amd64, amd64",
    "amd64, arm64, amd64 arm64"
  })
  void areThoseOfTheGpuNodesOrOfOneThatMayCome(String gpuNodes, String pinned, String expected) {
    List<Node> nodes = new ArrayList<>();
    nodes.add(Fixtures.node("cpu").gpus(0).label(LABEL, "s390x").build());
    for (String name : gpuNodes.isEmpty() ? new String[0] : gpuNodes.split(" ", -1)) {
      nodes.add(
          Fixtures.node(name)
              .t4()
              .labels(name.equals("unlabelled") ? Map.of() : Map.of(LABEL, name))
              .build());
    }
    var constraints =
        new NodeConstraints(
            pinned.isEmpty() ? Map.of() : Map.of(LABEL, pinned),
            List.of(),
            List.of(),
            false,
            false);

    assertThat(
            new GpuArchitectures()
                .of(Fixtures.pod("p").constraints(constraints).build(), Fixtures.fleet(nodes)))
        .containsExactlyInAnyOrder(expected.split(" ", -1));
  }
}
