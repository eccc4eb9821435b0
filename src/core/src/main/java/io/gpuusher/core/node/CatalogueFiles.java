package io.gpuusher.core.node;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.text.DataFile;
import java.util.ArrayList;
import java.util.List;

/** Reads the two data files of the built-in {@link Catalogue}. */
final class CatalogueFiles {
  private CatalogueFiles() {}

  static List<GpuModel> models() {
    return DataFile.rows(Catalogue.class, "gpu-models.txt").stream()
        .map(
            row ->
                new GpuModel(
                    row.get(0),
                    row.get(1),
                    Capability.parse(row.get(2)).orElseThrow(),
                    Long.parseLong(row.get(3)),
                    row.get(4).equals("consumer"),
                    row.get(5).matches("\\d+") ? Integer.parseInt(row.get(5)) : 0,
                    row.get(5).equals("none")))
        .toList();
  }

  static List<Catalogue.ModelLabel> labels() {
    List<Catalogue.ModelLabel> labels = new ArrayList<>();
    String keys = "";
    for (List<String> row : DataFile.rows(Catalogue.class, "cloud-labels.txt")) {
      if (row.size() == 1) {
        keys = row.get(0);
        continue;
      }
      for (String key : keys.split(" +", -1)) {
        for (String value : row.get(1).split(" +", -1)) {
          labels.add(new Catalogue.ModelLabel(key, value, row.get(0)));
        }
      }
    }
    return labels;
  }
}
