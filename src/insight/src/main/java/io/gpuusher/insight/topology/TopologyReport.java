package io.gpuusher.insight.topology;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.topology.ContainerGpuRequest;
import io.gpuusher.core.gpu.topology.Forecaster;
import io.gpuusher.core.gpu.topology.FreeGpus;
import io.gpuusher.core.gpu.topology.Interconnect;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import io.gpuusher.core.text.Table;
import io.gpuusher.format.json.Json;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A topology as a drawing for the terminal, and as JSON. */
public final class TopologyReport {
  private TopologyReport() {}

  public static JsonNode json(Topology board) {
    ObjectNode report = Json.object().put("gpus", board.gpus());
    ArrayNode links = report.putArray("links");
    ArrayNode numa = report.putArray("numa");
    for (int a = 0; a < board.gpus(); a++) {
      ArrayNode row = links.addArray();
      for (int b = 0; b < board.gpus(); b++) {
        row.add(board.link(a, b).toString());
      }
      board.numa(a).ifPresentOrElse(numa::add, numa::addNull);
    }
    return report;
  }

  public static String text(Topology board) {
    return Stream.of(LinkTree.draw(board), matrix(board), promises(board))
        .filter(lines -> !lines.isEmpty())
        .map(lines -> lines.stream().map(line -> line.stripTrailing() + "\n").collect(joining()))
        .collect(joining("\n"));
  }

  private static List<String> matrix(Topology board) {
    List<String> lines = new ArrayList<>(List.of(row("", board, gpu -> "GPU" + gpu) + "NUMA"));
    for (int gpu = 0; gpu < board.gpus(); gpu++) {
      int a = gpu;
      OptionalInt numa = board.numa(a);
      lines.add(
          row("GPU" + a, board, b -> board.link(a, b).toString())
              + (numa.isPresent() ? numa.getAsInt() : "-"));
    }
    return lines;
  }

  private static String row(String head, Topology board, IntFunction<String> cell) {
    return Stream.concat(Stream.of(head), IntStream.range(0, board.gpus()).mapToObj(cell))
        .map("%-6s"::formatted)
        .collect(joining());
  }

  private static List<String> promises(Topology board) {
    if (board.gpus() < 2) {
      return List.of();
    }
    var forecaster = new Forecaster(board, true);
    List<List<String>> rows = new ArrayList<>();
    for (int size = 2; size <= board.gpus(); size++) {
      if (Integer.bitCount(size) == 1 || size == board.gpus()) {
        Link worst =
            forecaster.promise(new FreeGpus(board.all(), 0), 0, ContainerGpuRequest.single(size));
        Optional<Interconnect> met =
            Arrays.stream(Interconnect.values()).filter(it -> it.allows(worst)).findFirst();
        rows.add(List.of("" + size, "" + worst, met.map(Interconnect::toString).orElse("-")));
      }
    }
    return Stream.concat(
            Stream.of("On the empty node, NVIDIA's device plugin gives a container at least:"),
            Table.lines(List.of("GPUS", "WEAKEST LINK", "INTERCONNECT"), rows))
        .toList();
  }
}
