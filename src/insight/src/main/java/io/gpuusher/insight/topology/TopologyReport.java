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

/** Formats the links between a node's GPUs for {@code usher topology}, as text or as JSON. */
public final class TopologyReport {
  private TopologyReport() {}

  public static JsonNode json(Topology topology) {
    ObjectNode report = Json.object().put("gpus", topology.gpus());
    ArrayNode links = report.putArray("links");
    ArrayNode numa = report.putArray("numa");
    for (int a = 0; a < topology.gpus(); a++) {
      ArrayNode row = links.addArray();
      for (int b = 0; b < topology.gpus(); b++) {
        row.add(topology.link(a, b).toString());
      }
      topology.numa(a).ifPresentOrElse(numa::add, numa::addNull);
    }
    return report;
  }

  public static String text(Topology topology) {
    return Stream.of(LinkTree.draw(topology), matrix(topology), guaranteedLinks(topology))
        .filter(lines -> !lines.isEmpty())
        .map(lines -> lines.stream().map(line -> line.stripTrailing() + "\n").collect(joining()))
        .collect(joining("\n"));
  }

  private static List<String> matrix(Topology topology) {
    List<String> lines = new ArrayList<>(List.of(row("", topology, gpu -> "GPU" + gpu) + "NUMA"));
    for (int gpu = 0; gpu < topology.gpus(); gpu++) {
      int a = gpu;
      OptionalInt numa = topology.numa(a);
      lines.add(
          row("GPU" + a, topology, b -> topology.link(a, b).toString())
              + (numa.isPresent() ? numa.getAsInt() : "-"));
    }
    return lines;
  }

  private static String row(String head, Topology topology, IntFunction<String> cell) {
    return Stream.concat(Stream.of(head), IntStream.range(0, topology.gpus()).mapToObj(cell))
        .map("%-6s"::formatted)
        .collect(joining());
  }

  private static List<String> guaranteedLinks(Topology topology) {
    if (topology.gpus() < 2) {
      return List.of();
    }
    var forecaster = new Forecaster(topology, true);
    List<List<String>> rows = new ArrayList<>();
    for (int size = 2; size <= topology.gpus(); size++) {
      if (Integer.bitCount(size) == 1 || size == topology.gpus()) {
        Link worst =
            forecaster.promise(
                new FreeGpus(topology.all(), 0), 0, ContainerGpuRequest.single(size));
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
