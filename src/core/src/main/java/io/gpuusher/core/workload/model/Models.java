package io.gpuusher.core.workload.model;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.text.Glob;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/**
 * Finds a model's size. It tries the operator's rules, the model hub, the table of known models and
 * finally the model's name.
 */
public record Models(List<Rule> rules, ModelHub hub) {
  public static final Models NONE = new Models(List.of(), ModelHub.NONE);

  /**
   * An entry of {@code models.rules}, in which the operator states the size of the models or
   * folders that match.
   */
  public record Rule(Glob match, MemorySize weights) {}

  /**
   * Returns the size of a model, if anything shows it. {@code repository} is empty for a model in a
   * folder.
   */
  public Optional<ModelSize> sizeOf(String model, Optional<ModelRef> repository) {
    String path = model.toLowerCase(Locale.ROOT);
    ModelName name = tellingName(path, repository.isPresent());
    // Another revision of a repository may hold other weights.
    Optional<KnownModel> exact =
        repository
            .filter(it -> it.revision().isEmpty() || it.revision().equals("main"))
            .flatMap(it -> KnownModel.exactly(path));
    Optional<KnownModel> family = exact.or(() -> KnownModel.familyOf(name));
    Optional<ModelFiles> files = repository.flatMap(hub::known);
    Optional<KvCache> provenCache =
        files.map(ModelFiles::cache).or(() -> exact.map(KnownModel::cache));
    return rules.stream()
        .filter(rule -> rule.match().matches(model))
        .findFirst()
        .map(rule -> Weights.stated(rule.weights()))
        .or(() -> files.map(Weights::of))
        .or(() -> exact.map(Weights::of))
        .or(() -> Weights.estimated(name, family, repository.isPresent() ? path : ""))
        .map(
            weights ->
                new ModelSize(
                    weights,
                    provenCache.or(() -> family.map(KnownModel::cache)).orElse(null),
                    provenCache.isPresent(),
                    name.namesExperts()
                        || files.filter(ModelFiles::hasExperts).isPresent()
                        || family.filter(KnownModel::hasExperts).isPresent()));
  }

  /**
   * Returns the last segment of a path that shows a model's size. Later segments may name a
   * checkpoint or, in the hub's cache, be {@code snapshots/COMMIT}.
   */
  private static ModelName tellingName(String path, boolean isRepository) {
    String[] parts = path.split("/", -1);
    for (int index = parts.length - 1; index >= 0 && !isRepository; index--) {
      var name = new ModelName(parts[index]);
      if (name.likelyParameters() > 0
          || name.quantization().filter(it -> it.bits() == 0).isPresent()
          || KnownModel.familyOf(name).isPresent()) {
        return name;
      }
    }
    return new ModelName(parts[parts.length - 1]);
  }
}
