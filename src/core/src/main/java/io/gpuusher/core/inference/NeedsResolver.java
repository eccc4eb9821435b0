package io.gpuusher.core.inference;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.gpu.cuda.MemorySize;
import io.gpuusher.core.history.PodHistory;
import io.gpuusher.core.needs.Certainty;
import io.gpuusher.core.needs.CudaCompatibility;
import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.needs.MinCapability;
import io.gpuusher.core.needs.Mode;
import io.gpuusher.core.needs.Need;
import io.gpuusher.core.needs.NeedKind;
import io.gpuusher.core.needs.Needs;
import io.gpuusher.core.needs.PreferredMemory;
import io.gpuusher.core.needs.Source;
import io.gpuusher.core.pod.Container;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.workload.image.ImageConfigs;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.core.workload.model.Models;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Works out a pod's {@link Needs} by combining those of all its GPU containers. The webhook, the
 * watch and the commands all use this class. It reads images and models only from caches, so a call
 * never waits.
 */
public record NeedsResolver(
    Mode clusterMode,
    CudaCompatibility compatibility,
    List<ImageRule> rules,
    ImageConfigs images,
    Models models) {
  public static final NeedsResolver DEFAULT =
      new NeedsResolver(
          Mode.ENFORCE, CudaCompatibility.AUTO, List.of(), ImageConfigs.NONE, Models.NONE);

  private static final int MAX_WARNINGS = 8;

  public Resolution resolve(Pod pod, @Nullable Mode namespaceMode) {
    return resolve(pod, namespaceMode, PodHistory.NONE);
  }

  public Resolution resolve(Pod pod, @Nullable Mode namespaceMode, PodHistory history) {
    Declaration annotations = Declaration.ofAnnotations(pod.annotations());
    Set<String> warnings = new LinkedHashSet<>();
    List<Need> needs = new ArrayList<>();
    Set<String> notes = new LinkedHashSet<>();
    Set<String> unknownMemory = new LinkedHashSet<>();
    Map<Container, String> capabilities = new LinkedHashMap<>();
    Map<List<Object>, List<Need>> alike = new HashMap<>();
    for (Container container : pod.spec().gpuContainers()) {
      List<Object> kind =
          List.of(container.image(), container.env(), container.launch(), container.gpuCount());
      if (!alike.containsKey(kind) && alike.size() == Needs.MAX) {
        warnings.add("Usher read only the first " + Needs.MAX + " kinds of GPU container");
        break;
      }
      Optional<ImageRef> ref = ImageRef.parse(container.image());
      List<Need> own =
          alike.computeIfAbsent(
              kind,
              it -> {
                ContainerInfo info = infoOf(pod, container, ref, annotations);
                ParallelSizeWarning.of(pod, info).ifPresent(warnings::add);
                var evidence = new Evidence(warnings::add, notes::add);
                List<Need> found = ContainerNeeds.of(info, compatibility, evidence);
                unknownMemory.addAll(evidence.unknownMemory());
                return found;
              });
      own.forEach(need -> add(need, needs, warnings));
      Optional<ImageRef> unread = ref.filter(image -> images.known(image).isEmpty());
      unread.ifPresent(
          image ->
              notes.add(
                  "the image "
                      + Text.plain(container.image(), 200)
                      + " was not read: "
                      + images.whyUnknown(image)));
      if (own.stream()
          .anyMatch(
              need ->
                  need.condition() instanceof MinCapability features && features.encodesVideo())) {
        DriverCapabilities.withVideo(container, unread.isEmpty(), imageEnv(pod, ref))
            .ifPresent(value -> capabilities.put(container, value));
      }
    }
    addHistory(pod, history, needs, warnings);
    needs.sort(Comparator.comparing(Need::kind));
    return new Resolution(
        new Needs(
            List.copyOf(needs),
            mode(annotations, namespaceMode),
            annotations.group(),
            history.ranWellOn()),
        annotations.errors(),
        warnings.stream().limit(MAX_WARNINGS).toList(),
        notes.stream().limit(MAX_WARNINGS).toList(),
        capabilities,
        List.copyOf(unknownMemory));
  }

  /**
   * Makes a workload prefer the size of GPU on which it has run well, unless its memory is
   * declared. A past run is better evidence than the large GPU that an unsized model prefers, and
   * replaces that. A measured peak corrects the size.
   */
  private void addHistory(Pod pod, PodHistory history, List<Need> needs, Set<String> warnings) {
    boolean declared =
        needs.stream()
            .anyMatch(it -> it.kind() == NeedKind.MIN_GPU_MEMORY && it.source().declared());
    if (history.smallestMemoryMiB() > 0 && !declared) {
      needs.removeIf(
          it ->
              it.condition() instanceof PreferredMemory preferred
                  && preferred.basis() == PreferredMemory.Basis.UNKNOWN);
      PreferredMemory memory =
          PreferredMemory.ofPeak(history)
              .filter(it -> isSizedByPeak(pod))
              .orElseGet(
                  () ->
                      new PreferredMemory(
                          MemorySize.parse(history.smallestMemoryMiB() + "Mi"),
                          PreferredMemory.Basis.HISTORY));
      add(new Need(memory, new Source(Source.Kind.HISTORY, ""), Certainty.LIKELY), needs, warnings);
    }
  }

  /**
   * Returns whether a measured peak of GPU memory can tell what the pod needs. It cannot for the
   * engines and frameworks that take a share of whatever GPU they are given.
   */
  public boolean isSizedByPeak(Pod pod) {
    Declaration none = Declaration.ofAnnotations(Map.of());
    return pod.spec().gpuContainers().stream()
        .limit(Needs.MAX)
        .noneMatch(it -> infoOf(pod, it, ImageRef.parse(it.image()), none).adaptsToItsGpu());
  }

  /**
   * Returns the needs of an admitted pod from its needs record, since the webhook may have known
   * more about the image than this replica does. Anyone who can edit the pod can edit the record,
   * so the pod's annotations take precedence over it.
   */
  public Needs recall(Pod pod, Needs record, @Nullable Mode namespaceMode) {
    List<Need> recorded = record.all();
    Declaration annotations = Declaration.ofAnnotations(pod.annotations());
    List<Need> needs = new ArrayList<>(recorded);
    annotations
        .needs()
        .forEach(
            (kind, declared) -> {
              if (needs.stream()
                  .noneMatch(
                      need ->
                          need.kind() == kind
                              && need.value().equals(declared.value())
                              && need.certainty() == Certainty.DECLARED)) {
                needs.removeIf(need -> need.kind() == kind);
                needs.add(declared);
              }
            });
    return new Needs(
        needs.equals(recorded) ? recorded : List.copyOf(needs),
        mode(annotations, namespaceMode),
        annotations.group(),
        record.ranWellOn());
  }

  /** Returns the images to look up before the pod's needs are resolved. */
  public static List<ImageRef> imagesOf(Pod pod) {
    Set<ImageRef> images = new LinkedHashSet<>();
    for (Container container : pod.spec().gpuContainers()) {
      if (images.size() < Needs.MAX) {
        ImageRef.parse(container.image()).ifPresent(images::add);
      }
    }
    return List.copyOf(images);
  }

  /**
   * Returns the models to look up before the pod's needs are resolved. Look the images up first,
   * because an image's entrypoint may show which engine runs.
   */
  public List<ModelRef> modelsOf(Pod pod) {
    Declaration none = Declaration.ofAnnotations(Map.of());
    return pod.spec().gpuContainers().stream()
        .limit(Needs.MAX)
        .flatMap(
            it -> LoadedModel.lookedUp(infoOf(pod, it, ImageRef.parse(it.image()), none)).stream())
        .distinct()
        .toList();
  }

  public NeedsResolver withImages(ImageConfigs known) {
    return new NeedsResolver(clusterMode, compatibility, rules, known, models);
  }

  public NeedsResolver withModels(ModelHub hub) {
    return new NeedsResolver(
        clusterMode, compatibility, rules, images, new Models(models.rules(), hub));
  }

  private ContainerInfo infoOf(
      Pod pod, Container container, Optional<ImageRef> image, Declaration annotations) {
    List<Declaration> declarations = new ArrayList<>(List.of(annotations));
    rules.stream()
        .filter(rule -> rule.matches(container.image()))
        .forEach(rule -> declarations.add(rule.declaration()));
    return ContainerInfo.of(
        container,
        container.gpuCount() + pod.spec().furtherGpusOf(container),
        image,
        declarations,
        image.flatMap(images::known),
        imageEnv(pod, image),
        models);
  }

  private Mode mode(Declaration annotations, @Nullable Mode namespaceMode) {
    return requireNonNullElse(annotations.mode(), requireNonNullElse(namespaceMode, clusterMode));
  }

  private Map<String, String> imageEnv(Pod pod, Optional<ImageRef> image) {
    return image
        .flatMap(images::known)
        .map(config -> PlatformEnv.of(config, pod.spec().constraints()))
        .orElse(Map.of());
  }

  private static void add(Need need, List<Need> needs, Set<String> warnings) {
    if (needs.stream().anyMatch(kept -> kept.replaces(need))) {
      return;
    }
    needs.removeIf(kept -> need.replaces(kept));
    int length = needs.stream().mapToInt(Need::length).sum() + need.length();
    if (needs.size() < Needs.MAX && length <= Needs.MAX_LENGTH) {
      needs.add(need);
    } else {
      warnings.add(
          "Usher ignores that the pod "
              + need.describe()
              + ", because its needs are too many or too long");
    }
  }
}
