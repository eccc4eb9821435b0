package io.gpuusher.registry.inspect;

import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.Inspection;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.image.ImagePull;
import io.gpuusher.registry.lookup.LookupFailure;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleConsumer;
import org.apache.commons.io.input.ProxyInputStream;

/**
 * Finds the CUDA kernels in an image, an archive, a folder or a file, for {@code usher inspect} and
 * the inspection controller. An instance inspects one thing at a time, and caches layers by digest.
 * It throws {@link BadInput} unless it could read everything, because a partial result could refuse
 * the wrong nodes.
 */
public final class Inspector {
  public static final int MAX_LAYER_GIB = 64;

  /**
   * The magic numbers of zip, bzip2 and xz. These formats are refused, because scanning their
   * compressed bytes would wrongly find no kernels.
   */
  private static final List<String> OTHER_ARCHIVES = List.of("504b0304", "425a68", "fd377a58");

  /**
   * The result of an inspection. {@code layersRead} does not count layers that were cached from an
   * earlier image.
   */
  public record Result(Image image, Inspection inspection, int layers, int layersRead) {}

  private final long maxLayerBytes;
  private final Cache<String, LayerChanges> known =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(LayerChanges.MAX_BYTES / 2)
          .<String, LayerChanges>weigher((digest, changes) -> changes.bytes())
          .build();

  public Inspector(int maxLayerGiB) {
    this.maxLayerBytes = (long) maxLayerGiB << 30;
  }

  /**
   * Inspects an image in a registry. {@code progress} receives the fraction of the bytes that have
   * been read.
   */
  public Result inspect(ImagePull pull, ImageSelector choice, DoubleConsumer progress) {
    var blobs = new RegistryBlobs(pull);
    String name = pull.image().toString();
    return withNameInErrors(
        name,
        () -> read(ImageLayers.of(blobs, pull.root(), name, choice.withoutTag()), blobs, progress));
  }

  public Result inspect(Path path, ImageSelector choice, DoubleConsumer progress) {
    return withNameInErrors(
        path.toString(),
        () ->
            Files.isDirectory(path)
                ? folder(path, choice, progress)
                : file(path, choice, progress));
  }

  private Result folder(Path path, ImageSelector choice, DoubleConsumer progress)
      throws IOException {
    var blobs = new FolderBlobs(path);
    return blobs.holdsImage()
        ? read(ImageLayers.of(blobs, choice), blobs, progress)
        : ofFiles(FolderScanner.scan(path, progress));
  }

  private Result file(Path path, ImageSelector choice, DoubleConsumer progress) throws IOException {
    if (!Files.isRegularFile(path)) {
      throw new BadInput("it is no regular file, nor a link to one");
    }
    var tree = new FileTree();
    var meter = new Meter(Files.size(path), progress);
    try (InputStream stored = Files.newInputStream(path);
        InputStream in = new BufferedInputStream(Tar.decompress(meter.count(stored)))) {
      if (!Tar.starts(in)) {
        refuseOtherArchives(in);
        String name = String.valueOf(path.getFileName());
        FatbinScanner.scan(name, in).ifPresent(binary -> tree.addBinary(name, binary));
        return ofFiles(tree);
      }
    }
    ArchiveBlobs blobs = ArchiveBlobs.index(path);
    if (blobs.holdsImage()) {
      return read(ImageLayers.of(blobs, choice), blobs, progress);
    }
    try (InputStream in = Files.newInputStream(path)) {
      LayerScanner.scan(new Layer("", "", false, 0), meter.count(in), maxLayerBytes).applyTo(tree);
    }
    return ofFiles(tree);
  }

  private static void refuseOtherArchives(InputStream in) throws IOException {
    in.mark(Integer.BYTES);
    String start = HexFormat.of().formatHex(in.readNBytes(Integer.BYTES));
    in.reset();
    if (OTHER_ARCHIVES.stream().anyMatch(start::startsWith)) {
      throw new BadInput("it is an archive other than tar, gzip or zstd; unpack it first");
    }
  }

  private static Result ofFiles(FileTree tree) {
    return new Result(Image.NONE, Inspection.of(tree.libraries()), 0, 0);
  }

  private Result read(ImageLayers image, Blobs blobs, DoubleConsumer progress) throws IOException {
    Map<String, LayerChanges> changes =
        new HashMap<>(known.getAllPresent(image.layers().stream().map(Layer::digest).toList()));
    Set<String> seen = new HashSet<>(changes.keySet());
    List<Layer> unread = image.layers().stream().filter(it -> seen.add(it.digest())).toList();
    var meter = new Meter(unread.stream().mapToLong(Layer::size).sum(), progress);
    blobs.read(
        unread,
        (layer, in) -> {
          LayerChanges found = LayerScanner.scan(layer, meter.count(in), maxLayerBytes);
          known.put(layer.digest(), found);
          changes.put(layer.digest(), found);
          if (changes.values().stream().mapToLong(LayerChanges::bytes).sum()
              > LayerChanges.MAX_BYTES) {
            throw LayerChanges.tooMany();
          }
        });
    var tree = new FileTree();
    for (Layer layer : image.layers()) {
      Optional.ofNullable(changes.get(layer.digest()))
          .orElseThrow(() -> LocalBlobs.missing("layer " + layer.digest()))
          .applyTo(tree);
    }
    return new Result(
        image.image(), Inspection.of(tree.libraries()), image.layers().size(), unread.size());
  }

  private interface Job {
    Result run() throws IOException;
  }

  private static Result withNameInErrors(String name, Job job) {
    String prefix = Text.plain(name, 300) + ": ";
    try {
      return job.run();
    } catch (IOException e) {
      throw new BadInput(prefix + explain(e));
    } catch (UncheckedIOException e) {
      throw new BadInput(prefix + explain(requireNonNull(e.getCause())));
    } catch (BadInput | LookupFailure e) {
      throw new BadInput(prefix + e.getMessage());
    }
  }

  private static String explain(IOException e) {
    return e instanceof AccessDeniedException
        ? "no permission to read " + Text.plain(String.valueOf(e.getMessage()), 300)
        : LayerScanner.explain(e);
  }

  /** Counts the bytes that are read from streams, and reports them as a fraction of the total. */
  private static final class Meter {
    private final long total;
    private final DoubleConsumer progress;
    private long done;

    Meter(long total, DoubleConsumer progress) {
      this.total = Math.max(1, total);
      this.progress = progress;
    }

    InputStream count(InputStream stream) {
      return new ProxyInputStream(stream) {
        @Override
        protected void afterRead(int count) {
          done += Math.max(0, count);
          progress.accept(Math.min(1, (double) done / total));
        }
      };
    }
  }
}
