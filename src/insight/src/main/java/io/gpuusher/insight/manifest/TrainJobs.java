package io.gpuusher.insight.manifest;

import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds the trainer's pod template for a Kubeflow TrainJob. A TrainJob holds only one container's
 * fields and some overrides, and the rest of the pod comes from a TrainingRuntime.
 */
final class TrainJobs {
  static final String GROUP = "trainer.kubeflow.org";

  private static final String TRAINER_JOB = "node";
  private static final String RESOURCES = "resourcesPerNode";

  /**
   * The names of the override lists in Trainer 2.0 and 2.1. Later releases use {@code
   * runtimePatches}.
   */
  private static final String SPEC_OVERRIDES = "podSpecOverrides";

  private static final String TEMPLATE_OVERRIDES = "podTemplateOverrides";

  private TrainJobs() {}

  static List<Template> templates(SavedObject job, Definitions definitions) {
    LocatedValue spec = job.place().get("spec");
    LocatedValue trainer = spec.get("trainer");
    Field reference = spec.field().get("runtimeRef");
    String kind =
        reference.get("kind").isPresent() ? reference.get("kind").text() : "ClusterTrainingRuntime";
    Optional<LocatedValue> runtime =
        definitions
            .of("TrainingRuntime")
            .filter(it -> it.kind().equals(kind) && it.name().equals(reference.get("name").text()))
            .map(it -> it.place().get("spec"))
            .findFirst();
    Optional<LocatedValue> base = runtime.flatMap(it -> trainerIn(it).findFirst());
    if (!trainer.node().has(RESOURCES) && base.isEmpty()) {
      return List.of();
    }
    List<LocatedValue> templates =
        Stream.concat(
                forTrainer(spec.get(TEMPLATE_OVERRIDES)),
                spec.get("runtimePatches").items().stream()
                    .flatMap(patch -> trainerIn(patch.get("trainingRuntimeSpec"))))
            .toList();
    List<LocatedValue> specs =
        Stream.concat(
                forTrainer(spec.get(SPEC_OVERRIDES)),
                templates.stream().map(template -> template.get("spec")))
            .filter(override -> override.node().isObject())
            .toList();
    return List.of(
        Template.assemble(
                trainer,
                Stream.concat(base.stream(), templates.stream())
                    .map(template -> template.get("metadata"))
                    .toList(),
                Stream.concat(base.stream().map(template -> template.get("spec")), specs.stream())
                    .toList(),
                Template.mergeContainer(
                    base.map(it -> it.get("spec").node()).orElse(Json.object()),
                    TRAINER_JOB,
                    Template.container(trainer, RESOURCES),
                    List.of("env")),
                specs.isEmpty()
                    ? newOverride(spec)
                    : PodSpecLocation.at(specs.get(specs.size() - 1)),
                base.isPresent()
                    ? ""
                    : "the rest of the pod comes from a TrainingRuntime, which is not known here")
            .withReplicasOf(
                trainer.node().path("numNodes"),
                runtime.orElse(spec).node().at("/mlPolicy/numNodes")));
  }

  private static Stream<LocatedValue> forTrainer(LocatedValue overrides) {
    return overrides.items().stream()
        .filter(
            override -> override.get("targetJobs").items().stream().anyMatch(TrainJobs::trains));
  }

  private static Stream<LocatedValue> trainerIn(LocatedValue runtimeSpec) {
    return runtimeSpec.get("template").get("spec").get("replicatedJobs").items().stream()
        .filter(TrainJobs::trains)
        .map(job -> job.get("template").get("spec").get("template"));
  }

  private static boolean trains(LocatedValue job) {
    return job.field().get("name").text().equals(TRAINER_JOB);
  }

  /**
   * Returns a location that appends a new override, to the kind of list that the job already has or
   * else to {@code runtimePatches}.
   */
  private static PodSpecLocation newOverride(LocatedValue spec) {
    String list =
        Stream.of(SPEC_OVERRIDES, TEMPLATE_OVERRIDES)
            .filter(spec.node()::has)
            .findFirst()
            .orElse("runtimePatches");
    return fields ->
        List.of(
            new Edit(
                spec.document(),
                spec.pointer().appendProperty(list).appendProperty(Edit.APPEND),
                override(list, fields)));
  }

  private static ObjectNode override(String list, ObjectNode fields) {
    ObjectNode entry = Json.object();
    if (list.equals(SPEC_OVERRIDES) || list.equals(TEMPLATE_OVERRIDES)) {
      entry.putArray("targetJobs").addObject().put("name", TRAINER_JOB);
      return list.equals(SPEC_OVERRIDES) ? entry.setAll(fields) : entry.set("spec", fields);
    }
    entry
        .put("manager", "gpu-usher.io/explain")
        .withArray("/trainingRuntimeSpec/template/spec/replicatedJobs")
        .addObject()
        .put("name", TRAINER_JOB)
        .withObject("/template/spec/template")
        .set("spec", fields);
    return entry;
  }
}
