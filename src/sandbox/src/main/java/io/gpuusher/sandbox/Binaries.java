package io.gpuusher.sandbox;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds the executable of a {@link Tool} in KUBEBUILDER_ASSETS, on the PATH or in the user's cache
 * folder. A tool that is in none of them is installed into the cache.
 */
final class Binaries {
  private static final Duration INSTALL_LIMIT = Duration.ofMinutes(10);

  private final Map<String, String> environment;
  private final Function<Tool, Release> releases;
  private final Path cache;

  Binaries(Map<String, String> environment, Function<Tool, Release> releases) {
    this.environment = environment;
    this.releases = releases;
    String base = environment.getOrDefault("XDG_CACHE_HOME", "");
    cache =
        (base.isEmpty() ? Path.of(System.getProperty("user.home"), ".cache") : Path.of(base))
            .resolve("gpu-usher")
            .toAbsolutePath();
  }

  Path find(Tool tool) {
    return search("KUBEBUILDER_ASSETS", tool.program)
        .or(() -> onPath(tool.program))
        .or(() -> cached(tool))
        .orElseGet(() -> installOnce(tool));
  }

  Optional<Path> onPath(String... programs) {
    return Stream.of(programs).flatMap(program -> search("PATH", program).stream()).findFirst();
  }

  private Optional<Path> search(String variable, String program) {
    return Stream.of(environment.getOrDefault(variable, "").split(File.pathSeparator, -1))
        .filter(folder -> !folder.isEmpty())
        .map(folder -> Path.of(folder, program).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  private Optional<Path> cached(Tool tool) {
    if (Files.exists(marker(tool))) {
      return Optional.of(prefix(tool).resolve("bin").resolve(tool.program));
    }
    return Optional.of(downloaded(tool)).filter(Files::exists);
  }

  /**
   * Installs the tool unless a concurrent test has just done so. The monitor keeps out other
   * threads, and the file lock keeps out other JVMs.
   */
  private Path installOnce(Tool tool) {
    Path lockFile = Disk.directory(cache).resolve("install.lock");
    synchronized (Binaries.class) {
      try (FileChannel channel =
              FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
          FileLock unused = channel.lock()) {
        return cached(tool).orElseGet(() -> install(tool));
      } catch (IOException e) {
        throw new SandboxException("cannot lock " + lockFile, e);
      }
    }
  }

  private Path install(Tool tool) {
    System.err.println("Installing " + tool.program + " into " + cache + " (first run only)");
    List<String> failures = new ArrayList<>();
    boolean inConda = !tool.condaVersion.isEmpty();
    Optional<Path> manager = inConda ? onPath("micromamba", "mamba", "conda") : onPath("apt-get");
    if (manager.isPresent()) {
      try {
        Disk.deleteTree(prefix(tool));
        if (inConda) {
          installWithConda(manager.get(), tool);
        } else {
          unpackWithApt(manager.get(), tool);
        }
        Disk.write(marker(tool), "");
        return cached(tool).orElseThrow();
      } catch (SandboxException e) {
        failures.add(manager.get().getFileName() + ": " + e.getMessage());
      }
    }
    try {
      releases.apply(tool).installAs(downloaded(tool));
      return downloaded(tool);
    } catch (SandboxException e) {
      failures.add(String.valueOf(e.getMessage()));
    }
    throw new SandboxException(
        "cannot install %s; put it on the PATH or in KUBEBUILDER_ASSETS.\n%s"
            .formatted(tool.program, String.join("\n", failures)));
  }

  private void installWithConda(Path conda, Tool tool) {
    Command.of(conda, "create", "--yes", "--quiet", "--prefix", prefix(tool))
        .with("--override-channels", "--channel", "conda-forge")
        .with(tool.packageName + "=" + tool.condaVersion)
        .run(INSTALL_LIMIT)
        .orThrow();
  }

  /**
   * Downloads and unpacks a Debian package. apt gets package lists of its own, so that it needs no
   * root and leaves the system unchanged.
   */
  private void unpackWithApt(Path apt, Tool tool) {
    Path work = prefix(tool).resolve("apt");
    Disk.directory(work.resolve("lists/partial"));
    Command get =
        Command.of(
                apt,
                "-qq",
                "-o",
                "Dir::State::lists=" + work.resolve("lists"),
                "-o",
                "Dir::Cache=" + work)
            .in(work);
    get.with("update").run(INSTALL_LIMIT).orThrow();
    get.with("download", "?name(\"^(" + tool.packageName + ")$\")").run(INSTALL_LIMIT).orThrow();
    Command.of(
            "/bin/sh",
            "-c",
            "for deb in *.deb; do dpkg-deb --extract \"$deb\" .; done; mv usr/bin ..")
        .in(work)
        .run(INSTALL_LIMIT)
        .orThrow();
    Disk.deleteTree(work);
  }

  private Path prefix(Tool tool) {
    return cache.resolve(
        tool.condaVersion.isEmpty() ? tool.program : tool.packageName + "-" + tool.condaVersion);
  }

  /**
   * Returns the file that marks a complete installation. The marker is written last, so that an
   * interrupted installation is started again.
   */
  private Path marker(Tool tool) {
    return prefix(tool).resolve(".complete");
  }

  private Path downloaded(Tool tool) {
    return cache.resolve("releases").resolve(tool.releaseVersion).resolve(tool.program);
  }
}
