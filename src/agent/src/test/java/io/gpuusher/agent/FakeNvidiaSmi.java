package io.gpuusher.agent;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;

/** A script that answers as nvidia-smi does, for two H100s with an NVLink bridge at first. */
public final class FakeNvidiaSmi {
  public static final String HEADER =
      "index, uuid, name, compute_cap, memory.total [MiB], driver_version, persistence_mode,"
          + " ecc.errors.uncorrected.volatile.total\n";
  public static final String MATRIX =
      "\tGPU0\tGPU1\tCPU Affinity\tNUMA Affinity\nGPU0\t X \tNV12\t0-7\t0\nGPU1\tNV12\t X \t0-7\t0\n";

  private final Path folder;

  public FakeNvidiaSmi(Path folder) {
    this.folder = folder;
    write(
        "nvidia-smi",
        """
        #!/bin/sh
        cd "$(dirname "$0")"
        echo "$*" >> calls
        . ./prelude
        case "$1" in
          --query-gpu=*) cat query ;;
          -q) if [ "$2" = -d ]; then cat samples; else cat xml; fi ;;
          -L) cat listing ;;
          topo) cat topo ;;
        esac
        """);
    try {
      Files.setPosixFilePermissions(path(), PosixFilePermissions.fromString("rwx------"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    write("topo", MATRIX);
    write("samples", "");
    write("xml", "<nvidia_smi_log><cuda_version>12.8</cuda_version></nvidia_smi_log>");
    list(row(0, "0"), row(1, "0"));
  }

  public static String row(int index, String eccErrors) {
    return "%d, GPU-%d, NVIDIA H100 NVL, 9.0, 95830 MiB, 570.86.15, Enabled, %s\n"
        .formatted(index, index, eccErrors);
  }

  public Path path() {
    return folder.resolve("nvidia-smi");
  }

  public void list(String... rows) {
    write("query", HEADER + String.join("", rows));
    first("");
  }

  /** Lists both cards with figures of use: the first has a busy program, and the second none. */
  public void use(long usedMiB) {
    write(
        "query",
        HEADER.strip()
            + ", memory.used [MiB], utilization.gpu [%]\n"
            + row(0, "0, " + usedMiB + " MiB, 97 %")
            + row(1, "0, 0 MiB, 0 %"));
  }

  /** Returns how often the cards have been queried so far. */
  public long queries() {
    try {
      return Files.readAllLines(folder.resolve("calls")).stream()
          .filter(call -> call.startsWith("--query-gpu"))
          .count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Sets shell commands that the script runs before each answer. */
  public void first(String commands) {
    write("prelude", commands);
  }

  void write(String name, String content) {
    try {
      Path next = Files.writeString(folder.resolve("next"), content);
      Files.move(next, folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
