package io.gpuusher.core.workload.image;

import static java.util.stream.Collectors.joining;

import io.gpuusher.core.gpu.cuda.CudaArchs;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.text.DataFile;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What {@code builds.txt} says about one build of a framework, such as PyTorch 2.4 for CUDA 12.1.
 *
 * @param cuda the oldest CUDA version that the build may use, or null if unknown
 * @param kernels the GPU architectures for which it is compiled, or null if unknown
 * @param certain false for a release that is newer than the table, or if the build is only a guess
 */
public record Build(
    String name,
    @Nullable Version cuda,
    @Nullable CudaArchs kernels,
    Set<String> traits,
    boolean certain) {
  private record Range(@Nullable Version first, @Nullable Version last) {
    static Range of(String cell) {
      String[] ends = cell.split("-", -1);
      return new Range(
          Version.parse(ends[0]).orElse(null), Version.parse(ends[ends.length - 1]).orElse(null));
    }

    boolean allows(@Nullable Version version) {
      return version == null || first == null || (version.atLeast(first) && !endsBefore(version));
    }

    boolean endsBefore(@Nullable Version version) {
      return version != null && last != null && !last.atLeast(version);
    }
  }

  private record Row(Range versions, Range cuda, String kernels, List<String> traits) {
    boolean isDefault() {
      return traits.contains("default");
    }
  }

  private static final String LIKE = "like ";
  private static final Map<String, List<Row>> ROWS =
      DataFile.rows(Build.class, "builds.txt").stream()
          .collect(
              Collectors.groupingBy(
                  row -> row.get(0),
                  Collectors.mapping(
                      row ->
                          new Row(
                              Range.of(row.get(1)),
                              Range.of(row.get(2)),
                              row.get(3),
                              DataFile.words(row.get(4))),
                      Collectors.toList())));

  /**
   * Looks a build up by as much of its version and CUDA version as is known. If several rows match,
   * the result requires only what all of them require.
   */
  public static Optional<Build> find(
      String name, @Nullable Version version, @Nullable Version cuda) {
    List<Row> all = ROWS.getOrDefault(name, List.of());
    List<Row> rows =
        all.stream()
            .filter(row -> row.versions().allows(version) && row.cuda().allows(cuda))
            .toList();
    if (!rows.isEmpty() && rows.get(0).kernels().startsWith(LIKE)) {
      String other = rows.get(0).kernels().substring(LIKE.length());
      return find(other, name.contains(other) ? version : null, cuda);
    }
    boolean unnumbered = all.stream().allMatch(row -> row.versions().first() == null);
    if (all.isEmpty() || (version == null && cuda == null && !unnumbered && all.size() > 1)) {
      return all.stream()
          .filter(row -> row.traits().contains("any-tag"))
          .findFirst()
          .map(row -> of(name, List.of(row), null).inDoubt());
    }
    if (rows.isEmpty()) {
      if (all.stream().allMatch(row -> row.versions().endsBefore(version))) {
        return find(name, lastRelease(all, cuda == null), cuda).map(Build::inDoubt);
      }
      // A repackaged image may have its own version numbers, so try the CUDA version alone.
      return version != null && cuda != null ? find(name, null, cuda) : Optional.empty();
    }
    List<Row> usual = rows.stream().filter(row -> cuda == null && row.isDefault()).toList();
    Build build =
        of(
            name,
            (usual.isEmpty() ? rows : usual)
                .stream().filter(row -> !row.kernels().startsWith(LIKE)).toList(),
            cuda);
    boolean anyRelease = version == null && !unnumbered && rows.get(0).cuda().first() == null;
    return Optional.of(anyRelease ? build.inDoubt() : build);
  }

  private static Version lastRelease(List<Row> rows, boolean ofTheDefault) {
    List<Row> usual = rows.stream().filter(row -> ofTheDefault && row.isDefault()).toList();
    return (usual.isEmpty() ? rows : usual)
        .stream()
            .flatMap(row -> Stream.ofNullable(row.versions().last()))
            .max(Comparator.naturalOrder())
            .orElseThrow();
  }

  public Build inDoubt() {
    return new Build(name, cuda, kernels, traits, false);
  }

  /** Returns whether the image enables CUDA's forward compatibility by itself. */
  public boolean enablesCompat() {
    return traits.contains("compat");
  }

  private static Build of(String name, List<Row> rows, @Nullable Version cuda) {
    String kernels = rows.stream().map(Row::kernels).collect(joining(" "));
    Set<String> traits = new HashSet<>(rows.get(0).traits());
    rows.forEach(row -> traits.retainAll(row.traits()));
    Version least =
        rows.stream()
            .flatMap(row -> Stream.ofNullable(row.cuda().first()))
            .min(Comparator.naturalOrder())
            .orElse(null);
    return new Build(
        name,
        cuda != null ? cuda : least,
        kernels.isBlank() ? null : CudaArchs.parse(kernels),
        traits,
        true);
  }
}
