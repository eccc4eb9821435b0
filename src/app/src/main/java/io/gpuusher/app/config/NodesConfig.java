package io.gpuusher.app.config;

import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.gpu.cuda.Version;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.GpuModel;
import io.gpuusher.core.node.MemoryRange;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.node.NodeRule;
import io.gpuusher.core.node.StatedFacts;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the {@code nodes} settings, which add GPU models to the catalogue and state facts that node
 * labels do not give.
 */
final class NodesConfig {
  private NodesConfig() {}

  static NodeReader read(Section nodes) {
    List<GpuModel> models = new ArrayList<>();
    List<Catalogue.ModelLabel> labels = new ArrayList<>();
    for (Section entry : nodes.sections("catalogue")) {
      String name = entry.requiredText("model");
      Capability capability = capability(entry);
      MemoryRange memory = memory(entry);
      boolean consumer = entry.bool("consumer", false);
      int boardLinks = entry.integer("nvSwitchLinks", 0, 0, 18);
      entry
          .textMap("labels")
          .forEach((key, value) -> labels.add(new Catalogue.ModelLabel(key, value, name)));
      if (capability != null && memory != null) {
        models.add(
            new GpuModel(name, "", capability, memory.leastMiB(), consumer, boardLinks, false));
      }
      Stream.of("computeCapability", "memory")
          .filter(key -> !entry.has(key))
          .forEach(key -> entry.mistake(key, "is missing"));
    }
    Catalogue catalogue =
        models.isEmpty() ? Catalogue.BUILT_IN : Catalogue.BUILT_IN.extend(models, labels);
    return new NodeReader(
        catalogue, nodes.sections("rules").stream().map(rule -> rule(rule, catalogue)).toList());
  }

  private static NodeRule rule(Section rule, Catalogue catalogue) {
    Section facts = rule.section("facts");
    String model = facts.text("model", "");
    if (!rule.has("facts")) {
      rule.mistake("facts", "is missing");
    }
    if (!model.isEmpty() && !catalogue.knows(model) && !facts.has("computeCapability")) {
      facts.mistake(
          "model",
          Text.quote(model)
              + " is not in the catalogue, so give its computeCapability or add it to nodes.catalogue"
              + Spelling.hint(model, catalogue.models().stream().map(GpuModel::name).toList()));
    }
    return new NodeRule(
        rule.textMap("selector"),
        new StatedFacts(
            model.isEmpty() ? null : model,
            capability(facts),
            memory(facts),
            parsed(facts, "driver", Version::driver, "a driver version such as 565.77"),
            parsed(facts, "cuda", Version::cuda, "a CUDA version such as 12.7")));
  }

  private static @Nullable Capability capability(Section section) {
    return parsed(
        section, "computeCapability", Capability::parse, "a compute capability such as 8.6");
  }

  private static @Nullable MemoryRange memory(Section section) {
    return section.<@Nullable MemoryRange>value(
        "memory", null, value -> MemoryRange.exactly(MemorySize.parse(value.text()).mib()));
  }

  private static <T> @Nullable T parsed(
      Section section, String key, Function<String, Optional<T>> parse, String forms) {
    return section.<@Nullable T>value(
        key,
        null,
        value ->
            parse
                .apply(Text.fold(value.text()))
                .orElseThrow(() -> new IllegalArgumentException("expected " + forms)));
  }
}
