package io.gpuusher.app.config;

import io.gpuusher.core.admission.AdmissionSettings;
import io.gpuusher.core.admission.Routing;
import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.inference.ImageRule;
import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Toleration;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.KubernetesNames;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.Models;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Reads the settings that decide which pods are GPU pods, how their needs are found, and what the
 * webhook adds to them.
 */
final class PodsConfig {
  private static final Pattern RESOURCE = Pattern.compile("[a-z0-9.-]+/[\\w.*-]+");
  private static final List<String> EFFECTS =
      List.of("NoSchedule", "PreferNoSchedule", "NoExecute", "");

  private enum UnlabelledNodes {
    ALLOW,
    REFUSE
  }

  private PodsConfig() {}

  static GpuResources resources(Section root) {
    List<String> classes = root.texts("deviceClasses", GpuResources.DEFAULT.deviceClasses());
    classes.stream()
        .filter(name -> !KubernetesNames.isObjectName(name))
        .forEach(
            name ->
                root.mistake(
                    "deviceClasses",
                    Text.quote(name)
                        + ": expected the name of a DeviceClass, such as gpu.nvidia.com"));
    return new GpuResources(extendedResources(root).patterns(), classes);
  }

  private static GpuResources extendedResources(Section root) {
    return root.value(
        "resources",
        GpuResources.DEFAULT,
        list -> {
          if (list.items().isEmpty()) {
            throw list.bad("is empty, so no pod would be a GPU pod");
          }
          return GpuResources.of(
              list.map(
                  item -> {
                    if (!RESOURCE.matcher(item.text()).matches()) {
                      throw item.bad(
                          "expected a resource name such as nvidia.com/gpu or nvidia.com/mig-*");
                    }
                    return item.text();
                  }));
        });
  }

  static AdmissionSettings admission(Section root) {
    AdmissionSettings defaults = AdmissionSettings.DEFAULT;
    List<Toleration> tolerations =
        root.sections("tolerations").stream().map(PodsConfig::toleration).distinct().toList();
    return new AdmissionSettings(
        name(root, "runtimeClass", defaults.runtimeClass()),
        root.has("tolerations") ? tolerations : defaults.tolerations(),
        routing(root),
        root.bool("hideGpusFromSidecars", true),
        root.word("unlabelledNodes", UnlabelledNodes.ALLOW) == UnlabelledNodes.REFUSE,
        root.word("affinity", defaults.affinity()));
  }

  private static Routing routing(Section root) {
    Routing defaults = Routing.to(name(root, "schedulerName", ""));
    return new Routing(
        defaults.schedulerName(),
        root.bool("routePodsWithClaims", defaults.podsWithClaims()),
        root.texts("extenderSchedulers", defaults.extenderSchedulers()));
  }

  static NeedsResolver resolver(Section root) {
    List<ImageRule> rules =
        root.section("images").sections("rules").stream().map(PodsConfig::imageRule).toList();
    return new NeedsResolver(
        root.word("mode", Mode.ENFORCE),
        root.word("cudaCompatibility", CudaCompatibility.AUTO),
        rules,
        ImageConfigs.NONE,
        new Models(
            root.section("models").sections("rules").stream()
                .flatMap(rule -> modelRule(rule).stream())
                .toList(),
            ModelHub.NONE));
  }

  /**
   * Reads the name of a Kubernetes object, which may be empty. The name is validated here because
   * an invalid name in the webhook's patch would make the API server reject every GPU pod.
   */
  static String name(Section section, String key, String fallback) {
    String name = section.text(key, fallback);
    if (!name.isEmpty() && !KubernetesNames.isObjectName(name)) {
      section.mistake(
          key, Text.quote(name) + ": expected a name of lower-case letters, digits, '-' and '.'");
    }
    return name;
  }

  private static Optional<Models.Rule> modelRule(Section rule) {
    Glob match = new Glob(rule.requiredText("match"));
    rule.requiredText("weights");
    return rule.value(
        "weights",
        Optional.empty(),
        size -> Optional.of(new Models.Rule(match, MemorySize.parse(size.text()))));
  }

  private static ImageRule imageRule(Section rule) {
    String match = rule.requiredText("match");
    Declaration declaration = Declaration.ofRule(match, rule.textMap("needs"));
    declaration.errors().forEach(error -> rule.mistake("needs", error));
    if (!rule.has("needs")) {
      rule.mistake("needs", "is missing");
    }
    return new ImageRule(new Glob(match), declaration);
  }

  private static Toleration toleration(Section section) {
    String key = section.text("key", "");
    String operator = section.text("operator", "Equal");
    String value = section.text("value", "");
    String effect = section.text("effect", "");
    int seconds = section.integer("tolerationSeconds", -1, 0, Integer.MAX_VALUE);
    if (!KubernetesNames.isLabelKey(key)) {
      section.mistake(
          "key", "expected a taint's key; without one, GPU pods would tolerate every taint");
    }
    if (!operator.equals("Equal") && !(operator.equals("Exists") && value.isEmpty())) {
      section.mistake("operator", "expected Equal, or Exists without a value");
    }
    if (!EFFECTS.contains(effect) || (seconds >= 0 && !effect.equals("NoExecute"))) {
      section.mistake(
          "effect",
          "expected NoSchedule, PreferNoSchedule or NoExecute; only the last takes tolerationSeconds");
    }
    return new Toleration(
        key, operator.equals("Exists"), value, effect, seconds < 0 ? null : Long.valueOf(seconds));
  }
}
