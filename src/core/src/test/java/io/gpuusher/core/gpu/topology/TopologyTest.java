package io.gpuusher.core.gpu.topology;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Corpus;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class TopologyTest {
  private static final String PAIR =
      """
      \tGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID
      GPU0\t X \tNV4\tPIX\t0-7\t1\t\tN/A
      GPU1\tNV4\t X \tSYS\t8-15\t0\t\tN/A
      NIC0\tPIX\tSYS\t X \t\t\t\t

      Legend:
        X    = Self
        NV#  = Connection traversing a bonded set of # NVLinks
      """;

  @Test
  void readsLinksAndNumaNodes() {
    Topology pair = Topology.parse(PAIR);

    assertThat(pair.gpus()).isEqualTo(2);
    assertThat(pair.link(0, 1)).hasToString("NV4");
    assertThat(pair.link(1, 1)).hasToString("X");
    assertThat(List.of(pair.numa(0), pair.numa(1)))
        .containsExactly(OptionalInt.of(1), OptionalInt.of(0));
  }

  static Stream<Arguments> spellings() {
    return Stream.of(
        argumentSet("spaces", PAIR.replace("\t", "   ")),
        argumentSet("no-break spaces", PAIR.replace('\t', '\u00a0')),
        argumentSet("header not indented", PAIR.strip()),
        argumentSet("indented paste", PAIR.indent(4)),
        argumentSet("Windows", "\ufeff" + PAIR.replace("\n", "\r\n")),
        argumentSet("after the prompt", "$ nvidia-smi topo -m\n" + PAIR),
        argumentSet("underlined", "\t\033[4m" + PAIR.strip().replace(" ID", " ID\033[0m")),
        argumentSet("escape byte lost", "\t[4m" + PAIR.strip().replace(" ID", " ID[0m")),
        argumentSet("NICs by driver name", PAIR.replace("NIC0", "mlx5_0")),
        argumentSet("cut before the NIC rows", PAIR.substring(0, PAIR.indexOf("\nNIC0"))),
        argumentSet("blank CPU cells", PAIR.replace("0-7", "").replace("8-15", "")),
        argumentSet("our own rendering", Topology.parse(PAIR).toString()));
  }

  @ParameterizedTest
  @MethodSource("spellings")
  void readsEverySpellingAlike(String text) {
    assertThat(Topology.parse(text)).isEqualTo(Topology.parse(PAIR));
  }

  @ParameterizedTest
  @ValueSource(strings = {"3\t\t\t2", "0-7\tN/A\t\tN/A", "0-7\t0-1\t\tN/A", "\t\t\tN/A", "3"})
  void takesNoOtherCellForTheNumaNode(String cells) {
    assertThat(Topology.parse(PAIR.replace("0-7\t1\t\tN/A", cells)).numa(0)).isEmpty();
  }

  @Test
  void readsSocAsSys() {
    assertThat(Topology.parse(PAIR.replace("NV4", "SOC")).link(0, 1)).isEqualTo(Link.SYS);
  }

  static Stream<Arguments> lookAlikes() {
    return Stream.of(
        argumentSet("nothing", " \n", "empty"),
        argumentSet("another command", "GPU 0: Tesla T4 (UUID: GPU-1)", "no header line"),
        argumentSet("p2p", "GPU0 GPU1\nGPU0 X OK\nGPU1 OK X", "topo -p2p"),
        argumentSet("row lost", PAIR.replaceAll("(?m)^GPU1.*", ""), "row GPU1 is missing"),
        argumentSet("header lost", PAIR.substring(PAIR.indexOf('\n')), "no header line"),
        argumentSet("column lost", PAIR.replace("\tGPU1\t", "\t"), "GPU1 has no column"),
        argumentSet("column skipped", PAIR.replace("\tGPU1\t", "\tGPU2\t"), "no column GPU1"),
        argumentSet("row cut", "GPU0 GPU1\nGPU0 X NV4\nGPU1 NV4", "ends before column GPU1"),
        argumentSet("row twice", PAIR + "GPU1 NV4 X", "row GPU1 appears twice"),
        argumentSet("pasted twice", PAIR + PAIR, "more than one matrix"),
        argumentSet("one way", PAIR.replaceFirst("NV4", "SYS"), "the way back is NV4"),
        argumentSet("no such link", PAIR.replace("NV4", "NV0"), "holds 'NV0'"),
        argumentSet("X astray", PAIR.replace("NV4", "X"), "diagonal"),
        argumentSet("too many", Boards.matrix(32, (a, b) -> "SYS"), "at most 31"));
  }

  @ParameterizedTest
  @MethodSource("lookAlikes")
  void refusesLookAlikesWithTheCause(String text, String cause) {
    assertThatThrownBy(() -> Topology.parse(text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(cause);
  }

  @Test
  void findsTheWeakestLinkOfASet() {
    Topology board = Boards.pcie(8);

    assertThat(board.weakestLink(List.of(3))).isEqualTo(Link.SELF);
    assertThat(board.weakestLink(List.of(2, 3))).hasToString("PIX");
    assertThat(board.weakestLink(List.of(1, 2, 3))).hasToString("NODE");
    assertThat(board.weakestLink(List.of(2, 3, 4))).hasToString("SYS");
    assertThat(Topology.nvSwitch(8, 18).weakestLink(List.of(0, 7))).hasToString("NV18");
  }

  @ParameterizedTest
  @CsvSource({
    "NVLINK, NV1, PIX",
    "PCIE_SWITCH, PXB, PHB",
    "NUMA, NODE, SYS",
  })
  void anInterconnectDrawsTheLine(Interconnect need, String allowed, String refused) {
    assertThat(need.allows(Link.parse(allowed).orElseThrow())).isTrue();
    assertThat(need.allows(Link.parse(refused).orElseThrow())).isFalse();
  }

  @Test
  @EnabledIf(Corpus.PRESENT)
  void readsEveryRealMatrix() {
    assertThat(Corpus.names("topo"))
        .isNotEmpty()
        .allSatisfy(
            name -> {
              String text = Corpus.read("topo/" + name);
              Topology topology = Topology.parse(text);
              assertThat(topology.gpus())
                  .isEqualTo(text.lines().filter(it -> it.matches("\\s*GPU\\d.* X\\b.*")).count());
              assertThat(topology.numa(0).isPresent())
                  .isEqualTo(text.contains("NUMA Affinity") && !name.contains("numa-na"));
            });
    assertThat(Topology.parse(Corpus.read("h200/topo-m.txt")).numa(0)).hasValue(0);
  }
}
