package io.gpuusher.registry.inspect;

import io.gpuusher.core.workload.image.KernelLabel;
import io.gpuusher.core.workload.image.Library;
import io.gpuusher.core.workload.image.Role;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds nvcc's fat binary containers in a stream. NVIDIA does not document them:
 *
 * <pre>
 * container  0 magic, version and header size   8 u64 size of its entries
 * entry      0 u16 kind   4 u32 header size   8 u64 payload size
 *            26 u16 major of the PTX ISA   28 u32 target   40 u64 flags
 * </pre>
 *
 * They are found by their first bytes, since ELF's section table comes last and a layer cannot
 * seek.
 */
final class FatbinScanner {
  private static final long CONTAINER = 0x0010_0001_BA55_ED50L;
  private static final int CONTAINER_HEADER = 16;
  private static final int ENTRY_HEADER = 48;
  private static final int MAX_ENTRY_HEADER = 1 << 16;
  private static final int PTX = 1;
  private static final int CUBIN = 2;
  private static final int MAX_KIND = 0xFF;
  private static final long EXACT_TARGET = 0x10_0000;
  private static final long FAMILY_TARGET = 0x20_0000;

  /**
   * PTX ISA 7 came with CUDA 11, and each later major version of CUDA has raised the ISA's major
   * version by one.
   */
  private static final int FIRST_ALIGNED_ISA = 7;

  private static final int ISA_TO_CUDA = 4;

  /** The first eight bytes of "libcudart", as a little-endian word. */
  private static final long RUNTIME = 0x7261_6475_6362_696CL;

  /**
   * The CUDA runtime's file name with its major version. A copy that is bundled in a Python wheel
   * has a hash in its name.
   */
  private static final Pattern RUNTIME_NAME =
      Pattern.compile("libcudart(?:[-.][0-9a-f]{8})?\\.so\\.([1-9]\\d?)(?!\\d)");

  private static final int ELF = 0x464C_457F;
  private static final int ELF_HEADER = 64;

  private final Window window;
  private final Map<String, Integer> targets = new HashMap<>();
  private final TreeSet<Integer> runtimeMajors = new TreeSet<>();
  private final TreeSet<Integer> ptxMajors = new TreeSet<>();
  private int containers;

  private FatbinScanner(Window window) {
    this.window = window;
  }

  /**
   * Scans the file only if it is a program, a shared library or a bare fat binary. Other files,
   * such as model weights and static libraries, are skipped after their first bytes.
   */
  static Optional<Binary> scanIfBinary(String path, InputStream in, Window window)
      throws IOException {
    window.open(in);
    boolean binary =
        window.has(Long.BYTES)
            && (window.i32(0) == ELF || window.i64(0) == CONTAINER || FileTree.isLibraryName(path));
    return binary ? new FatbinScanner(window).scan(path) : Optional.empty();
  }

  /** Scans a file of any type. The result is empty if the file has no kernels. */
  static Optional<Binary> scan(String path, InputStream in) throws IOException {
    var window = new Window();
    window.open(in);
    return new FatbinScanner(window).scan(path);
  }

  private Optional<Binary> scan(String path) throws IOException {
    long length = lengthByElfHeader();
    while (window.find(CONTAINER, RUNTIME)) {
      long at = window.position();
      if (window.i64(0) == RUNTIME) {
        readRuntimeName();
      } else if (!startsContainer()) {
        window.skip(Long.BYTES);
      } else if (!readContainer()) {
        return found(path, "has a container at byte " + at + " whose sizes do not add up");
      }
    }
    if (window.position() < length && (containers > 0 || Role.of(path) == Role.FRAMEWORK)) {
      return found(path, "is cut short: " + window.position() + " of " + length + " bytes");
    }
    return containers == 0 ? Optional.empty() : found(path, "");
  }

  /**
   * Returns the offset at which the section table of a 64-bit ELF file ends, which reveals a
   * truncated file. Returns zero for any other file.
   */
  private long lengthByElfHeader() throws IOException {
    boolean elf64 =
        window.has(ELF_HEADER)
            && window.i32(0) == ELF
            && window.u16(4) == 0x0102
            && window.u16(52) == ELF_HEADER;
    return elf64 ? window.i64(40) + (long) window.u16(58) * window.u16(60) : 0;
  }

  private void readRuntimeName() throws IOException {
    Matcher name = RUNTIME_NAME.matcher(window.text(32));
    if (name.lookingAt()) {
      runtimeMajors.add(Integer.valueOf(name.group(1)));
    }
    window.skip(Long.BYTES);
  }

  /**
   * Returns whether a container with entries starts here. The magic number alone is not enough:
   * nvcc emits empty containers, and code that parses containers has the number as a constant.
   */
  private boolean startsContainer() throws IOException {
    return window.has(CONTAINER_HEADER + Long.BYTES)
        && window.i64(8) != 0
        && startsEntry(CONTAINER_HEADER);
  }

  private boolean startsEntry(int offset) {
    int kind = window.u16(offset);
    int header = window.i32(offset + 4);
    return kind > 0 && kind <= MAX_KIND && header >= ENTRY_HEADER && header <= MAX_ENTRY_HEADER;
  }

  private boolean readContainer() throws IOException {
    long left = window.i64(8);
    window.skip(CONTAINER_HEADER);
    Set<String> held = new HashSet<>();
    while (left != 0) {
      if (left < 0 || !window.has(ENTRY_HEADER) || !startsEntry(0)) {
        return false;
      }
      int header = window.i32(4);
      long payload = window.i64(8);
      if (payload < 0 || payload > left - header) {
        return false;
      }
      readEntry(held);
      if (!window.skip(header + payload)) {
        return false;
      }
      left -= header + payload;
    }
    containers += held.isEmpty() ? 0 : 1;
    held.forEach(target -> targets.merge(target, 1, Integer::sum));
    return true;
  }

  private void readEntry(Set<String> held) {
    int kind = window.u16(0);
    long flags = window.i64(40);
    String target =
        (kind == PTX ? "compute_" : "sm_")
            + window.i32(28)
            + ((flags & EXACT_TARGET) != 0 ? "a" : (flags & FAMILY_TARGET) != 0 ? "f" : "");
    if ((kind == PTX || kind == CUBIN) && KernelLabel.isTarget(target)) {
      held.add(target);
    }
    int isa = window.u16(26);
    if (kind == PTX && isa >= FIRST_ALIGNED_ISA && isa + ISA_TO_CUDA < 100) {
      ptxMajors.add(isa + ISA_TO_CUDA);
    }
  }

  /**
   * Builds the result. The CUDA major version comes from the name of the runtime library. A
   * statically linked runtime leaves no name, and then the version of the PTX is used.
   */
  private Optional<Binary> found(String path, String damage) {
    Integer major = runtimeMajors.isEmpty() ? ptxMajors.pollLast() : runtimeMajors.first();
    return Optional.of(new Binary(new Library(path, containers, targets, major), damage));
  }
}
