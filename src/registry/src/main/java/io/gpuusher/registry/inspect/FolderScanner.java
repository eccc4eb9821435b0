package io.gpuusher.registry.inspect;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.function.DoubleConsumer;
import java.util.stream.Stream;

/**
 * Scans a plain folder for CUDA binaries. The folder may be an unpacked root file system, or a
 * Python environment whose links lead to libraries outside it.
 */
final class FolderScanner {
  private final Path root;
  private final FileTree tree = new FileTree();
  private final Window window = new Window();

  private FolderScanner(Path root) {
    this.root = root;
  }

  static FileTree scan(Path folder, DoubleConsumer progress) throws IOException {
    var scanner = new FolderScanner(folder.toRealPath());
    long total;
    try (Stream<Path> files = Files.walk(scanner.root)) {
      total = files.mapToLong(FolderScanner::sizeOf).sum();
    }
    try (Stream<Path> files = Files.walk(scanner.root)) {
      long done = 0;
      for (Iterator<Path> next = files.iterator(); next.hasNext(); ) {
        Path file = next.next();
        scanner.add(file);
        done += sizeOf(file);
        progress.accept((double) done / Math.max(1, total));
      }
    }
    return scanner.tree;
  }

  private static long sizeOf(Path file) {
    return Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) ? file.toFile().length() : 0;
  }

  private void add(Path file) throws IOException {
    String path = root.relativize(file).toString();
    if (Files.isSymbolicLink(file) && !leadsToLibraryOutside(file)) {
      Path target = Files.readSymbolicLink(file);
      tree.addLink(
          path, target.startsWith(root) ? "/" + root.relativize(target) : target.toString());
    } else if (Files.isRegularFile(file)) {
      try (InputStream in = Files.newInputStream(file)) {
        FatbinScanner.scanIfBinary(path, in, window).ifPresent(it -> tree.addBinary(path, it));
      }
    }
  }

  /**
   * Returns whether a link leads to a library outside the folder, which is then scanned too. An
   * absolute target that also exists under the folder does not count, because the folder is
   * probably a root file system.
   */
  private boolean leadsToLibraryOutside(Path link) throws IOException {
    Path target = Files.readSymbolicLink(link);
    return FileTree.isLibraryName(link.toString())
        && Files.isRegularFile(link)
        && !link.toRealPath().startsWith(root)
        && !(target.isAbsolute()
            && Files.exists(Path.of(root + target.toString()), LinkOption.NOFOLLOW_LINKS));
  }
}
