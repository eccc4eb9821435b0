package io.gpuusher.core.inference;

import java.util.List;

/** Tells some of a container's needs. */
interface NeedSource {
  /** Strongest first: of each kind of need, the first that speaks wins. */
  List<NeedSource> ALL =
      List.of(
          (container, evidence) ->
              container.declarations().forEach(it -> it.needs().values().forEach(evidence::add)),
          new CommandNeeds(),
          new ModelNeeds(),
          new InspectedNeeds(),
          BuildNeeds::beforeVariables,
          (container, evidence) -> container.ownVariables().read(evidence),
          (container, evidence) -> container.imageVariables().read(evidence),
          BuildNeeds::afterVariables,
          new ImageTags(),
          new ImagePlatforms());

  void read(ContainerInfo container, Evidence evidence);
}
