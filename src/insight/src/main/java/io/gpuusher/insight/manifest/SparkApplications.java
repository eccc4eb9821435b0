package io.gpuusher.insight.manifest;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds pod templates for the driver and the executors of a SparkApplication, which request GPUs
 * in a {@code gpu} field and not under {@code resources}.
 */
final class SparkApplications {
  static final String GROUP = "sparkoperator.k8s.io";

  private static final Pattern JVM_MEMORY = Pattern.compile("(\\d{1,9})(?:([KMGT])B?)?");

  private SparkApplications() {}

  static List<Template> templates(SavedObject application) {
    LocatedValue outer = application.place().get("spec");
    LocatedValue spec = application.kind().startsWith("Scheduled") ? outer.get("template") : outer;
    return Stream.of("driver", "executor")
        .map(spec::get)
        .filter(role -> role.node().hasNonNull("gpu"))
        .map(
            role ->
                Template.assemble(
                        role,
                        List.of(role),
                        List.of(spec, role),
                        List.of(container(spec, role)),
                        PodSpecLocation.at(role),
                        "Spark's memory overhead and the requests in sparkConf are not counted here")
                    .withReplicasOf(role.node().path("instances")))
        .toList();
  }

  private static ObjectNode container(LocatedValue spec, LocatedValue role) {
    ObjectNode container = Template.container(role, "resources");
    container.put("image", (container.has("image") ? role : spec).field().get("image").text());
    ObjectNode resources = container.putObject("resources");
    Field gpu = role.field().get("gpu");
    resources.putObject("limits").put(gpu.get("name").text(), gpu.get("quantity").count());
    ObjectNode requests = resources.putObject("requests");
    Stream.of("cores", "coreRequest")
        .filter(role.node()::hasNonNull)
        .forEach(key -> requests.set("cpu", role.node().get(key)));
    Matcher memory = JVM_MEMORY.matcher(role.field().get("memory").text().toUpperCase(Locale.ROOT));
    if (memory.matches()) {
      requests.put("memory", memory.group(1) + requireNonNullElse(memory.group(2), "M") + "i");
    }
    return container;
  }
}
