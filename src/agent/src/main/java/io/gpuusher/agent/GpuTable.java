package io.gpuusher.agent;

import io.gpuusher.core.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * The parsed output of {@code nvidia-smi --query-gpu=… --format=csv}.
 *
 * @param unreachable the number of GPUs for which nvidia-smi printed an error in place of a row
 * @param readings the use of each GPU that has such figures, by its UUID
 */
record GpuTable(List<Gpu> gpus, int unreachable, Map<String, UseReading> readings) {
  private static final String CAPABILITY = "compute_cap";
  static final String OFF_THE_BUS = "a GPU fell off the bus";

  static final String DRIVER = "driver_version";

  /** Driver 610 deprecates the field {@link #DRIVER} in favour of this one. */
  static final String KERNEL_DRIVER = "kmd_version";

  private static final String ECC = "ecc.errors.uncorrected.volatile.total";
  private static final String USED = "memory.used";
  private static final String COMPUTE = "utilization.gpu";
  private static final String ENCODER = "utilization.encoder";
  private static final String DECODER = "utilization.decoder";
  static final List<String> FIELDS =
      List.of(
          "index",
          "uuid",
          "name",
          CAPABILITY,
          "memory.total",
          DRIVER,
          "persistence_mode",
          ECC,
          USED,
          COMPUTE,
          ENCODER,
          DECODER);

  /** The fields that a driver may not know, and without which the query is still of use. */
  static final List<String> OPTIONAL = List.of(CAPABILITY, USED, COMPUTE, ENCODER, DECODER);

  /** nvidia-smi quotes nothing, and mixes its warnings with the rows. */
  private static final CSVFormat FORMAT =
      CSVFormat.DEFAULT.builder().setQuote(null).setTrim(true).get();

  private static final Pattern COMPLAINT =
      Pattern.compile("Unable to de(?:termine|tect) the device handle");

  static GpuTable parse(String text) {
    List<String> header = List.of();
    var gpus = new TreeMap<Integer, Gpu>();
    var readings = new HashMap<String, UseReading>();
    int unreachable = (int) COMPLAINT.matcher(text).results().count();
    for (List<String> cells : records(text.replace("\uFEFF", ""))) {
      if (cells.contains("uuid")) {
        header = cells.stream().map(name -> name.replaceFirst(" *\\[.*", "")).toList();
      } else if (cells.size() == header.size()) {
        var row = new Row(header, cells);
        if (row.isGpu()) {
          Gpu gpu = row.gpu();
          gpus.putIfAbsent(gpu.index(), gpu);
          row.reading().ifPresent(reading -> readings.putIfAbsent(gpu.uuid(), reading));
        } else if (row.says("GPU is lost") || row.says("Unknown Error")) {
          unreachable++;
        }
      }
    }
    return new GpuTable(List.copyOf(gpus.values()), unreachable, Map.copyOf(readings));
  }

  private static List<List<String>> records(String text) {
    try (CSVParser parser = CSVParser.parse(text, FORMAT)) {
      return parser.stream().map(CSVRecord::toList).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private record Row(List<String> header, List<String> cells) {
    boolean isGpu() {
      return value("index").matches("\\d{1,2}") && value("uuid").startsWith("GPU-");
    }

    Gpu gpu() {

      String persistence = value("persistence_mode");
      var facts =
          new Gpu.Facts(
              value("name"),
              value(CAPABILITY),
              number("memory.total").orElse(0),
              value(header.contains(DRIVER) ? DRIVER : KERNEL_DRIVER),
              persistence.isEmpty() ? null : persistence.equals("Enabled"));
      var gpu = new Gpu(Integer.parseInt(value("index")), value("uuid"), facts, problem(), false);
      return says("GPU is lost") ? gpu.lost(OFF_THE_BUS) : gpu;
    }

    Optional<UseReading> reading() {
      OptionalLong used = number(USED);
      if (used.isEmpty() || number(COMPUTE).isEmpty()) {
        return Optional.empty();
      }
      boolean working =
          Stream.of(COMPUTE, ENCODER, DECODER).anyMatch(it -> number(it).orElse(0) > 0);
      return Optional.of(new UseReading(used.getAsLong(), working));
    }

    private OptionalLong number(String field) {
      String digits = value(field).replaceFirst(" *(?:MiB|%)", "");
      return digits.matches("\\d{1,9}")
          ? OptionalLong.of(Long.parseLong(digits))
          : OptionalLong.empty();
    }

    /**
     * Returns what is wrong with the GPU, or an empty string. Only volatile ECC errors count, which
     * are those since the driver was loaded. Aggregate errors may be years old.
     */
    private String problem() {
      if (says("GPU requires reset")) {
        return "a GPU requires a reset";
      }
      return value(ECC).matches("0*[1-9]\\d*") ? "uncorrectable ECC errors" : "";
    }

    boolean says(String error) {
      return cells.stream().anyMatch(cell -> cell.contains(error));
    }

    /**
     * Returns a cell's value. {@code N/A} and errors, which nvidia-smi puts in brackets, are empty.
     */
    private String value(String field) {
      int column = header.indexOf(field);
      String cell = column < 0 ? "" : cells.get(column);
      return cell.startsWith("[") || cell.equals("N/A") ? "" : Text.plain(cell, 100);
    }
  }
}
