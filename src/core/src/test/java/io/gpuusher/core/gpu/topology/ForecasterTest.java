package io.gpuusher.core.gpu.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Corpus;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ForecasterTest {
  private static Forecast forecast(Topology board, int unclaimed, int held, int size) {
    return new Forecaster(board, true)
        .forecast(new FreeGpus(unclaimed, held), ContainerGpuRequest.single(size));
  }

  static Stream<Arguments> promises() {
    Topology islands = Topology.parse(Boards.matrix(16, (a, b) -> a / 8 == b / 8 ? "NV12" : "SYS"));
    return Stream.of(
        argumentSet("a free pair", Boards.pairs(4), 0b1100, 0, 2, "NV12"),
        argumentSet("halves of two pairs", Boards.pairs(4), 0b0110, 0, 2, "SYS"),
        argumentSet("one unknown holder breaks one pair", Boards.pairs(4), 0b1111, 1, 2, "NV12"),
        argumentSet("two may break both", Boards.pairs(4), 0b1111, 2, 2, "SYS"),
        argumentSet("four GPUs span two pairs", Boards.pairs(8), 0xff, 0, 4, "SYS"),
        argumentSet("a socket of PCIe cards", Boards.pcie(8), 0xff, 0, 4, "NODE"),
        argumentSet("a switch of PCIe cards", Boards.pcie(8), 0xff, 0, 2, "PIX"),
        argumentSet("a quad of the cube mesh", Boards.cubeMesh(), 0x0f, 0, 4, "NV1"),
        argumentSet("an NVSwitch", Topology.nvSwitch(16, 6), 0xffff, 9, 5, "NV6"),
        argumentSet("one GPU has no link", Boards.sockets(2), 0b11, 0, 1, "X"),
        argumentSet("fewer free than asked", Boards.pairs(4), 0b0001, 0, 2, "SYS"),
        argumentSet("16 GPUs, 7 unknown holders", Boards.pairs(16), 0xffff, 7, 2, "NV12"),
        argumentSet("16 GPUs, 8 unknown holders", Boards.pairs(16), 0xffff, 8, 2, "SYS"),
        argumentSet("16 GPUs, one socket", Boards.pcie(16), 0xffff, 0, 8, "NODE"),
        argumentSet("two switched boards", islands, 0xffff, 0, 4, "NV12"),
        argumentSet("too many to search", Boards.pairs(20), 0xfffff, 0, 2, "SYS"));
  }

  @ParameterizedTest
  @MethodSource("promises")
  void promisesOnlyTheWorstCase(Topology board, int unclaimed, int held, int size, String worst) {
    assertThat(forecast(board, unclaimed, held, size).worst()).hasToString(worst);
  }

  @Test
  void scoresTheAverageOverUnknownHolders() {
    // Two of the six ways to take two GPUs leave a pair.
    assertThat(forecast(Boards.pairs(4), 0b1111, 2, 2).quality()).isCloseTo(1 / 3.0, within(1e-9));
  }

  @Test
  void aPluginThatPicksAtRandomPromisesNothing() {
    Forecast forecast =
        new Forecaster(Boards.pairs(4), false)
            .forecast(new FreeGpus(0b1111, 0), ContainerGpuRequest.single(2));

    assertThat(forecast.worst()).isEqualTo(Link.SYS);
    assertThat(forecast.quality()).isCloseTo(1 / 3.0, within(1e-9));
  }

  static Stream<Arguments> containers() {
    var one = new ContainerGpuRequest(1, false);
    return Stream.of(
        argumentSet("one GPU each ignores links", List.of(one, one), "SYS"),
        argumentSet(
            "both reuse an init pair", List.of(new ContainerGpuRequest(2, true), one, one), "NV12"),
        argumentSet(
            "an init GPU gets its partner",
            List.of(new ContainerGpuRequest(1, true), new ContainerGpuRequest(2, false)),
            "NV12"));
  }

  @ParameterizedTest
  @MethodSource("containers")
  void followsEachContainer(List<ContainerGpuRequest> claims, String worst) {
    assertThat(ContainerGpuRequest.total(claims)).isEqualTo(2);
    assertThat(new Forecaster(Boards.pairs(4), true).forecast(new FreeGpus(15, 0), claims).worst())
        .hasToString(worst);
  }

  @Test
  void gpusAtStakeWeakenAPromise() {
    var forecaster = new Forecaster(Boards.pairs(4), true);
    var free = new FreeGpus(0b1111, 0);

    assertThat(forecaster.promise(free, 1, ContainerGpuRequest.single(2))).hasToString("NV12");
    assertThat(forecaster.promise(free, 2, ContainerGpuRequest.single(2))).hasToString("SYS");
  }

  @Test
  void countsTheGpusStillInPairs() {
    var forecaster = new Forecaster(Boards.pairs(4), true);

    assertThat(forecaster.nvLinkedGpus(new FreeGpus(0b0111, 0), 2)).isEqualTo(2);
    assertThat(forecaster.nvLinkedGpus(new FreeGpus(0b0111, 1), 2))
        .isCloseTo(2 / 3.0, within(1e-9));
    assertThat(forecaster.nvLinkedGpus(new FreeGpus(0b1111, 0), 4)).isZero();
  }

  @Test
  void onlyAPluginThatKnowsTheLinksKeepsAContainersGpusTogether() {
    var twoHeld = new FreeGpus(0b1111, 2);
    var aware = new Forecaster(Boards.pairs(4), true);

    assertThat(aware.nvLinkedGpus(aware.withTogether(twoHeld, 2), 2)).isEqualTo(2);
    assertThat(aware.withTogether(twoHeld, 3)).isEqualTo(twoHeld);
    assertThat(new Forecaster(Boards.pairs(4), false).withTogether(twoHeld, 2)).isEqualTo(twoHeld);
  }

  @Test
  void foreseesWhatAnExhaustivePluginDoes() {
    List.of(Boards.pairs(8), Boards.pcie(8), Boards.cubeMesh(), Boards.pcie(6))
        .forEach(ForecasterTest::foreseesThePlugin);
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void foreseesItOnEveryRealMatrix() {
    Corpus.names("topo")
        .forEach(name -> foreseesThePlugin(Topology.parse(Corpus.read("topo/" + name))));
  }

  private static void foreseesThePlugin(Topology board) {
    var forecaster = new Forecaster(board, true);
    var plugin = new DevicePlugin(board, new Random(1));
    for (int free = 0; free <= board.all(); free++) {
      List<Integer> gpus = Arrays.stream(GpuSets.members(free)).boxed().toList();
      for (int size = 2; size <= gpus.size(); size++) {
        assertThat(
                forecaster
                    .forecast(new FreeGpus(free, 0), ContainerGpuRequest.single(size))
                    .chances())
            .as("%d of %s on%n%s", size, gpus, board)
            .containsKey(board.weakestLink(plugin.allocate(gpus, size)));
      }
    }
  }
}
