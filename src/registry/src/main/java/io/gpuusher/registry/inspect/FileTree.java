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

/**
 * A model of a file system that holds only CUDA binaries and symbolic links. {@link Inspector}
 * applies an image's layers to it in order, to find the libraries that a container would really
 * see.
 */
final class FileTree {
  /** Linux gives up after the same number of links. */
  private static final int MAX_LINKS_FOLLOWED = 40;

  private static final long MAX_BYTES = 32 << 20;
  private static final long NODE_BYTES = 130;

  /** Either a symbolic link with its {@code target}, or a {@code binary}. */
  private record Node(String target, @Nullable Binary binary) {
    long bytes(String path) {
      return NODE_BYTES + path.length() + (binary == null ? target.length() : binary.bytes());
    }
  }

  /**
   * The nodes by their path from the root. Links in the path's directories are already resolved.
   */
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

  /**
   * Adds a directory, which replaces a file or link at that path and merges with an existing
   * directory.
   */
  void addFolder(String path) {
    forget(resolve(path, false));
  }

  /**
   * Removes a path and everything under it. This applies to a whiteout, and also to a file without
   * kernels that replaces a library of a lower layer.
   */
  void remove(String path) {
    String real = resolve(path, false);
    forget(real);
    clear(real);
  }

  void removeContents(String folder) {
    clear(resolve(folder, true));
  }

  /**
   * Returns the libraries that have kernels. Throws {@link BadInput} if a library that could affect
   * the result is damaged, or if a library's links form a loop.
   */
  List<Library> libraries() {
    Map<String, Binary> binaries = new TreeMap<>();
    nodes.forEach(
        (path, node) ->
            Optional.ofNullable(node.binary()).ifPresent(it -> binaries.put(path, it.at(path))));
    // A library's role comes from its name. If that name is not recognised, the name of a link to
    // the file is used instead.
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
    // '0' is the character after '/', so this range holds exactly the paths under the directory.
    Map<String, Node> below = real.isEmpty() ? nodes : nodes.subMap(real + "/", real + "0");
    below.forEach((path, node) -> bytes -= node.bytes(path));
    below.clear();
  }

  /**
   * Resolves links and {@code ..} as the kernel would inside a container, where no path leads out
   * of the root.
   */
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
