package io.gpuusher.insight.manifest;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Glob;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Checks a template for GPU requests that cannot work, such as a misspelt resource name, a request
 * without a limit, or GPUs outside {@code resources}. Without this check, {@code usher explain}
 * could take such a workload for one that needs no GPU.
 */
record GpuRequests(Template template, GpuResources resources) {
  /**
   * Real resources of Kata Containers and of some GPU sharing plugins. They differ from {@code
   * nvidia.com/gpu} by one letter, but are not typos.
   */
  private static final Set<String> LOOK_ALIKES = Set.of("nvidia.com/pgpu", "nvidia.com/vgpu");

  private static final List<String> AMOUNTS = List.of("limits", "requests");

  /** Throws {@link BadInput}, with the line, for the first mistake. */
  void check() {
    try {
      if (template.pod().node().path("spec").isObject()) {
        checkPod(template.pod().get("spec"));
      }
    } catch (BadInput e) {
      throw template.located(e);
    }
  }

  private void checkPod(Field spec) {
    for (String list : List.of("initContainers", "containers")) {
      if (spec.node().path(list).isArray()) {
        spec.get(list).items().stream()
            .filter(it -> it.node().isObject())
            .forEach(this::checkContainer);
      }
    }
    if (isPod()) {
      stray(spec.get("resources"), "only a container can ask for GPUs");
    }
  }

  private void checkContainer(Field container) {
    for (String key : container.keys()) {
      Field value = container.get(key);
      if (key.equals("resources") && value.node().isObject()) {
        value.keys().forEach(part -> checkPart(value, part));
      } else if (isPod() && (Spelling.isNear(key, "resources") || AMOUNTS.contains(key))) {
        stray(value, "GPUs belong under resources.limits");
      }
    }
  }

  private void checkPart(Field all, String part) {
    Field amounts = all.get(part);
    if (AMOUNTS.contains(part) && amounts.node().isObject()) {
      amounts.keys().forEach(name -> checkAmount(all, name, amounts.get(name)));
    } else if (isPod() && (resources.includes(part) || mentionsGpus(amounts))) {
      throw amounts.bad("GPUs belong in a map under resources.limits");
    }
  }

  private void checkAmount(Field all, String name, Field amount) {
    if (!resources.includes(name)) {
      misspelt(name, amount);
      return;
    }
    long count = amount.count();
    if (amount.text().strip().startsWith("-")) {
      throw amount.bad("expected zero or more GPUs, found " + Text.quote(amount.text()));
    }
    // A DeviceClass's resource name is under kubernetes.io, so Kubernetes treats it as a native
    // resource, which may have a request without a limit.
    if (resources.deviceClassOf(name).isPresent()) {
      return;
    }
    Field limit = all.get("limits").get(name);
    if (isPod() && amount.isPresent() && (!limit.isPresent() || limit.count() != count)) {
      throw amount.bad(
          limit.isPresent()
              ? "Kubernetes rejects a request for GPUs that differs from its limit of "
                  + limit.count()
              : "Kubernetes rejects a request for GPUs without a limit; write it under limits");
    }
  }

  private void misspelt(String name, Field amount) {
    List<String> known = resources.patterns().stream().map(Glob::pattern).toList();
    boolean bare = isPod() && !name.contains("/") && Spelling.letters(name).contains("gpu");
    boolean near =
        Stream.of(
                GpuResources.WHOLE,
                GpuResources.WHOLE + GpuResources.SHARED_SUFFIX,
                "nvidia/gpu",
                "nvidia.io/gpu")
            .anyMatch(it -> Spelling.isNear(name, it));
    if ((bare || near) && resources.includes(GpuResources.WHOLE) && !LOOK_ALIKES.contains(name)) {
      throw amount.bad("no GPU resource has this name" + Spelling.hint(name, known));
    }
  }

  private void stray(Field place, String problem) {
    if (mentionsGpus(place)) {
      throw place.bad(problem);
    }
  }

  private boolean mentionsGpus(Field place) {
    return TemplateMistakes.keys(place.node()).anyMatch(resources::includes);
  }

  /**
   * Returns whether the template's resources reach the pod as written. The controller of an unknown
   * kind may translate them, so the stricter checks do not apply there.
   */
  private boolean isPod() {
    return !template.specLocation().equals(PodSpecLocation.NONE);
  }
}
