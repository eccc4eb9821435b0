package io.gpuusher.core.admission;

import static io.gpuusher.core.Fixtures.node;
import static io.gpuusher.core.Fixtures.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.Fixtures.NodeBuilder;
import io.gpuusher.core.Fixtures.PodBuilder;
import io.gpuusher.core.fleet.ClusterFacts;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.topology.Boards;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.pod.Pod;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UnfitNodesTest {
  private static final Admission WITHOUT_EXTENDER =
      new Admission(
          new AdmissionSettings("", List.of(), new Routing("", false, List.of()), true, false),
          NeedsResolver.DEFAULT,
          Catalogue.BUILT_IN);

  /** Returns a node without GPU labels, whose facts come only from its agent's report. */
  private static NodeBuilder reported(String name, String capability) {
    return node(name)
        .devices(
            new Device(
                0,
                "",
                "",
                "",
                true,
                false,
                "",
                null,
                new StatedFacts(
                    null, Capability.parse(capability).orElseThrow(), null, null, null)));
  }

  private static Decision.Admitted admit(Pod pod, List<Node> nodes) {
    return (Decision.Admitted) WITHOUT_EXTENDER.decide(pod, Fixtures.fleet(nodes));
  }

  private static List<String> open(PodBuilder given, NodeBuilder... fleet) {
    List<Node> nodes = Stream.of(fleet).map(NodeBuilder::build).toList();
    Pod patched = admit(given.build(), nodes).mutation().applyTo(given.build(), ClusterFacts.NONE);
    assertThat(admit(patched, nodes).mutation().scheduling().affinity().required().isEmpty())
        .as("a second pass adds nothing")
        .isTrue();
    return nodes.stream()
        .filter(node -> node.admits(patched.spec().constraints()))
        .map(Node::name)
        .toList();
  }

  private static PodBuilder bf16() {
    return pod("p").needs("features", "bf16");
  }

  @Test
  void excludesWhatOnlyTheAgentKnowsAndLeavesTheUnknown() {
    assertThat(
            open(
                bf16(),
                reported("old", "7.5"),
                reported("named", "7.5").label("kubernetes.io/hostname", "host"),
                reported("new", "8.0"),
                node("unknown")))
        .containsExactly("new", "unknown");
  }

  @Test
  void excludesCardsWithoutAConnectorAndBoardsWithoutLinks() {
    assertThat(
            open(
                pod("p").gpus(2).needs("interconnect", "nvlink"),
                node("t4").t4().gpus(4),
                node("pcie").a100().gpus(4).topology(Boards.pcie(4).toString()),
                node("unknown").a100().gpus(4),
                node("board").h100().gpus(8)))
        .containsExactly("unknown", "board");
  }

  @Test
  void namesNoNodeBesideKarpenter() {
    assertThat(open(bf16(), reported("old", "7.5").label("karpenter.sh/nodepool", "gpu")))
        .containsExactly("old");
  }

  @Test
  void staysBoundedAndSaysWhatIsLeft() {
    List<Node> nodes =
        IntStream.range(0, LabelExclusion.MAX_VALUES + 3)
            .mapToObj(at -> reported("n" + at, "7.5").build())
            .toList();

    assertThat(admit(bf16().build(), nodes).warnings())
        .anySatisfy(
            warning ->
                assertThat(warning)
                    .contains("does not call the extender", "3 nodes have compute capability 7.5"));
  }
}
