package io.gpuusher.app.explain;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.reference.Reference;
import io.gpuusher.core.defrag.ClusterDetails;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.insight.manifest.GpuQuota;
import io.gpuusher.insight.manifest.Inventory;
import io.gpuusher.insight.manifest.SavedCluster;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/**
 * A cluster that is read from the files of {@code --nodes}, which hold the output of {@code kubectl
 * get}.
 */
record SavedClusterSource(SavedCluster saved, String schedulerLease, Instant time)
    implements ClusterSource {
  private static final String HOW = "save them with kubectl get nodes -o yaml";

  static SavedClusterSource read(
      List<String> files, Decoders readers, String schedulerLease, String podName) {
    SavedCluster saved = new SavedCluster(readers, podName);
    files.forEach(file -> new InputFile(file).read(in -> add(TextFiles.reader(in), saved)));
    if (!saved.listsNodes()) {
      throw new BadInput(String.join(", ", files) + ": no nodes are there; " + HOW);
    }
    return new SavedClusterSource(saved, schedulerLease, saved.time().orElseGet(Instant::now));
  }

  private static SavedCluster add(BufferedReader text, SavedCluster saved) throws IOException {
    char[] start = new char[32];
    text.mark(start.length + 1);
    boolean table =
        new String(start, 0, Math.max(0, text.read(start)))
            .stripLeading()
            .regionMatches(true, 0, "name", 0, 4);
    text.reset();
    if (table) {
      throw new BadInput("this is kubectl's view for people; " + HOW);
    }
    saved.add(text);
    return saved;
  }

  @Override
  public Fleet fleet(Collection<String> assumedClasses) {
    return saved.fleet(assumedClasses, schedulerLease, time);
  }

  @Override
  public boolean hasOnlyNodes() {
    return saved.hasOnlyNodes();
  }

  @Override
  public String namespace() {
    return "default";
  }

  @Override
  public List<GpuQuota> quotas(String namespace) {
    return saved.inventory().quotas().stream()
        .filter(it -> it.namespace().equals(namespace))
        .toList();
  }

  @Override
  public Optional<JsonNode> referenced(String namespace, Reference reference) {
    return saved.referenced(namespace, reference);
  }

  @Override
  public Inventory inventory(Consumer<String> note) {
    return saved.inventory();
  }

  @Override
  public ClusterDetails details(Fleet fleet, Consumer<String> note) {
    return saved.details(fleet);
  }

  @Override
  public JsonNode pod(String namespace, String name) {
    return saved
        .gpuPod(namespace, name)
        .orElseThrow(() -> new BadInput("the files hold no GPU pod " + namespace + "/" + name));
  }
}
