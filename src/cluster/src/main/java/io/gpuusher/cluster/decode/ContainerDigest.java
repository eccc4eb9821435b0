package io.gpuusher.cluster.decode;

import io.gpuusher.core.pod.Container;
import io.gpuusher.core.text.Digest;
import io.gpuusher.format.json.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Computes the digests by which lessons and history recognise a container in a later pod. Two
 * containers are the same if their image, command, arguments, variables and GPU requests are.
 */
final class ContainerDigest {
  /**
   * These variables are ignored because the webhook sets them. Otherwise a pod template and the
   * pods made from it would have different digests.
   */
  private static final Set<String> OURS =
      Set.of(Container.VISIBLE_DEVICES, "NVIDIA_DRIVER_CAPABILITIES");

  private ContainerDigest() {}

  static String of(Field container, Map<String, Long> gpus) {
    List<String> parts = new ArrayList<>();
    parts.add(container.get("image").text());
    parts.add(new TreeMap<>(gpus).toString());
    for (String key : List.of("command", "args")) {
      container.get(key).items().forEach(word -> parts.addAll(List.of(key, word.text())));
    }
    for (Field variable : container.get("env").items()) {
      String name = variable.get("name").text();
      if (!OURS.contains(name)) {
        Collections.addAll(parts, "env", name, variable.get("value").text());
        addSources(variable.get("valueFrom"), parts);
      }
    }
    container.get("envFrom").items().forEach(source -> addSources(source, parts));
    return Digest.of(parts);
  }

  /**
   * Returns a looser digest, which is equal for containers that run the same program. It covers the
   * command, the arguments before the first long option, and the options that name a model. Other
   * options, such as a learning rate or an output folder, differ from one run to the next.
   */
  static String ofCommand(Field container) {
    List<String> parts = new ArrayList<>(container.get("command").map(Field::text));
    String option = "";
    for (String word : container.get("args").map(Field::text)) {
      if (word.startsWith("--")) {
        option = word.split("=", 2)[0];
      }
      if (option.isEmpty() || option.startsWith("--model")) {
        parts.add(word);
      }
    }
    return Digest.of(parts);
  }

  private static void addSources(Field sources, List<String> parts) {
    if (!sources.isPresent()) {
      return;
    }
    for (String kind : List.of("configMapKeyRef", "secretKeyRef", "configMapRef", "secretRef")) {
      Field source = sources.get(kind);
      if (source.isPresent()) {
        parts.addAll(List.of(kind, source.get("name").text(), source.get("key").text()));
      }
    }
  }
}
