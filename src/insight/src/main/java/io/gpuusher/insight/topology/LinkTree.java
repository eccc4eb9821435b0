package io.gpuusher.insight.topology;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.topology.GpuSets;
import io.gpuusher.core.gpu.topology.Link;
import io.gpuusher.core.gpu.topology.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Draws a node's GPUs as a tree for {@link TopologyReport}. Each branch holds the GPUs that are
 * connected by stronger links than its parent's. Sets of GPUs are bit masks.
 */
final class LinkTree {
  private final Topology topology;
  private final List<String> lines = new ArrayList<>();

  private LinkTree(Topology topology) {
    this.topology = topology;
  }

  static List<String> draw(Topology topology) {
    var tree = new LinkTree(topology);
    tree.branch(topology.all(), "", "");
    return tree.lines;
  }

  private void branch(int gpus, String head, String indent) {
    if (Integer.bitCount(gpus) == 1) {
      lines.add(head + names(gpus));
      return;
    }
    Link weakest = topology.weakestLink(gpus);
    List<Integer> parts = parts(gpus, weakest.kind());
    if (parts.size() == 1) {
      lines.add(head + "a mesh, with some pairs only on " + weakest + ": " + names(gpus));
    } else if (parts.size() == Integer.bitCount(gpus)) {
      lines.add(head + describe(weakest) + ": " + names(gpus));
    } else {
      lines.add(head + describe(weakest));
      for (int at = 0; at < parts.size(); at++) {
        boolean last = at == parts.size() - 1;
        branch(parts.get(at), indent + (last ? "└─ " : "├─ "), indent + (last ? "   " : "│  "));
      }
    }
  }

  /** Splits the GPUs into the groups that are connected by links stronger than {@code kind}. */
  private List<Integer> parts(int gpus, Link.Kind kind) {
    List<Integer> parts = new ArrayList<>();
    for (int rest = gpus; rest != 0; rest &= ~parts.get(parts.size() - 1)) {
      int part = Integer.lowestOneBit(rest);
      for (int before = 0; before != part; ) {
        before = part;
        for (int a : GpuSets.members(before)) {
          for (int b : GpuSets.members(rest)) {
            part |= topology.link(a, b).kind().compareTo(kind) > 0 ? 1 << b : 0;
          }
        }
      }
      parts.add(part);
    }
    return parts;
  }

  private static String names(int gpus) {
    return Arrays.stream(GpuSets.members(gpus)).mapToObj(gpu -> "GPU" + gpu).collect(joining(" "));
  }

  private static String describe(Link link) {
    String words =
        switch (link.kind()) {
          case SYS -> "across sockets";
          case NODE -> "one NUMA node";
          case PHB -> "one host bridge";
          case PXB -> "several PCIe switches";
          case PIX -> "one PCIe switch";
          case PSB -> "one card";
          case NV, X -> "NVLink";
        };
    return words + " (" + link + ")";
  }
}
