package io.gpuusher.registry.inspect;

import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.Library;
import io.gpuusher.core.workload.image.Role;
import io.gpuusher.format.json.BadInput;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The binaries and the symbolic links of a file system, as layer after layer changes it. */
final class FileTree {
  /** As in Linux. */
  private static final int MAX_LINKS_FOLLOWED = 40;

  private static final long MAX_BYTES = 32 << 20;
  private static final long NODE_BYTES = 130;

  /** A link with its target, or a binary. */
  private record Node(String target, @Nullable Binary binary) {
    long bytes(String path) {
      return NODE_BYTES + path.length() + (binary == null ? target.length() : binary.bytes());
    }
  }

  /** By path from the root, which has no link before its last name. */
  private final TreeMap<String, Node> nodes = new TreeMap<>();

  private long bytes;

  static boolean isLibraryName(String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return name.endsWith(".so") || name.contains(".so.");
  }

  void addBinary(String path, Binary binary) {
    put(resolve(path, false), new Node("", binary));
  }

  void addLink(String path, String target) {
    put(resolve(path, false), new Node(target, null));
  }

  void addHardLink(String path, String existing) {
    Node node = nodes.get(resolve(existing, false));
    if (node == null) {
      remove(path);
    } else {
      put(resolve(path, false), node);
    }
  }

  /** A folder replaces a file or link, and merges with a folder. */
  void addFolder(String path) {
    forget(resolve(path, false));
  }

  /** Also for a file without kernels, which hides what was there. */
  void remove(String path) {
    String real = resolve(path, false);
    forget(real);
    clear(real);
  }

  void removeContents(String folder) {
    clear(resolve(folder, true));
  }

  /** Throws {@link BadInput} for a damaged one that may matter, and for a library's link loop. */
  List<Library> libraries() {
    Map<String, Binary> binaries = new TreeMap<>();
    nodes.forEach(
        (path, node) ->
            Optional.ofNullable(node.binary()).ifPresent(it -> binaries.put(path, it.at(path))));
    // A file whose own name says nothing goes by that of a link to it.
    nodes.forEach(
        (path, node) -> {
          if (node.binary() == null && isLibraryName(path)) {
            binaries.computeIfPresent(
                resolve(path, true),
                (real, it) ->
                    it.library().role() == Role.OTHER && Role.of(path) != Role.OTHER
                        ? it.at(path)
                        : it);
          }
        });
    List<Library> libraries = new ArrayList<>();
    for (Binary binary : binaries.values()) {
      if (binary.damage().isEmpty()) {
        libraries.add(binary.library());
      } else if (binary.library().role() != Role.SUPPORT || binaries.size() == 1) {
        throw new BadInput(Text.plain(binary.library().path(), 300) + " " + binary.damage());
      }
    }
    return libraries;
  }

  private void put(String real, Node node) {
    forget(real);
    clear(real);
    nodes.put(real, node);
    bytes += node.bytes(real);
    if (bytes > MAX_BYTES) {
      throw new BadInput("its links and libraries are too many: their list passes 32 MiB");
    }
  }

  private void forget(String real) {
    Node old = nodes.remove(real);
    bytes -= old == null ? 0 : old.bytes(real);
  }

  private void clear(String real) {
    // '0' follows '/'.
    Map<String, Node> below = real.isEmpty() ? nodes : nodes.subMap(real + "/", real + "0");
    below.forEach((path, node) -> bytes -= node.bytes(path));
    below.clear();
  }

  /** As the kernel would inside the image: nothing leads out of the root. */
  private String resolve(String path, boolean followLast) {
    Deque<String> names = new ArrayDeque<>(namesOf(path));
    String real = "";
    int followed = 0;
    while (!names.isEmpty()) {
      String name = names.removeFirst();
      if (name.equals("..")) {
        real = real.substring(0, Math.max(0, real.lastIndexOf('/')));
        continue;
      }
      String next = real.isEmpty() ? name : real + "/" + name;
      Node node = names.isEmpty() && !followLast ? null : nodes.get(next);
      if (node == null || node.binary() != null) {
        real = next;
      } else if (++followed > MAX_LINKS_FOLLOWED) {
        throw new BadInput(Text.plain(path, 300) + " leads into a loop of links");
      } else {
        real = node.target().startsWith("/") ? "" : real;
        List<String> target = namesOf(node.target());
        for (int i = target.size() - 1; i >= 0; i--) {
          names.addFirst(target.get(i));
        }
      }
    }
    return real;
  }

  private static List<String> namesOf(String path) {
    return Arrays.stream(path.split("/", -1))
        .filter(name -> !name.isEmpty() && !name.equals("."))
        .toList();
  }
}
