package io.gpuusher.core.inference;

import java.util.List;

/**
 * One source of a container's needs, such as its command line or its image's tag. To add a source,
 * implement this interface and put it into {@link #ALL}.
 */
interface NeedSource {
  /**
   * All sources, from the most trusted to the least. The order matters, because {@link
   * Evidence#add} keeps the first need of a kind.
   */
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
