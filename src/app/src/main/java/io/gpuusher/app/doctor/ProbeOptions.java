package io.gpuusher.app.doctor;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ConfigOption;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.LiveFleet;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.app.doctor.ProbeResult.Outcome;
import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.NodeState;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The options of {@code usher doctor --probe}, with the code that runs a {@link Probe} and prints
 * its results.
 */
final class ProbeOptions {
  // Picocli creates an option group only when it is used, so the help cannot read these defaults
  // from the fields.
  private static final String IMAGE = "docker.io/library/python:3.13-slim";
  private static final int TIMEOUT_SECONDS = 180;

  @Option(
      names = "--probe",
      required = true,
      description =
          "Instead of the checks, run a short pod on each GPU node to see whether it gets a GPU.")
  private boolean probe;

  @Option(
      names = "--probe-image",
      paramLabel = "IMAGE",
      description = "Any image with python3 and glibc. Default: " + IMAGE + ".")
  private String image = IMAGE;

  @Option(
      names = "--probe-timeout",
      paramLabel = "SECONDS",
      description = "How long to wait for the pods. Default: " + TIMEOUT_SECONDS + ".")
  private int timeoutSeconds = TIMEOUT_SECONDS;

  int run(ConfigOption config, Map<String, String> selector, boolean json, CommandLine command)
      throws InterruptedException {
    if (!probe || timeoutSeconds < 1) {
      throw new BadInput("expected --probe, with a --probe-timeout of at least 1 second");
    }
    List<ProbeResult> results = new ArrayList<>();
    try (KubernetesClient client = config.connect(Runtimes.small())) {
      Settings settings = config.settings(client, new Notes(command.getCommandSpec()));
      Decoders readers =
          Decoders.of(settings.resources(), settings.nodeReader(), settings.resolver());
      Fleet fleet = LiveFleet.read(client, settings, readers, "--probe needs a live cluster");
      List<NodeState> nodes =
          fleet
              .gpuNodes()
              .filter(it -> it.node().labels().entrySet().containsAll(selector.entrySet()))
              .toList();
      if (nodes.isEmpty()) {
        throw new BadInput(
            selector.isEmpty()
                ? "--probe: there is no GPU node"
                : "--on: no GPU node has the labels " + Text.plain(selector.toString(), 300));
      }
      var options =
          new Probe.Options(
              requireNonNullElse(client.getNamespace(), "default"),
              image,
              settings.admissionSettings().runtimeClass(),
              Duration.ofSeconds(timeoutSeconds));
      try (Probe pods = new Probe(client, options, fleet, readers.pods())) {
        Runtime.getRuntime().addShutdownHook(new Thread(pods::close));
        command
            .getErr()
            .println(
                "Probing "
                    + Phrases.count(nodes.size(), "node")
                    + " from the namespace "
                    + options.namespace()
                    + ".");
        pods.run(
            nodes,
            result -> {
              results.add(result);
              (json ? command.getErr() : command.getOut())
                  .println("[" + results.size() + "/" + nodes.size() + "] " + text(result));
            });
      }
    }
    if (json) {
      command.getOut().println(json(results).toPrettyString());
    }
    return results.stream()
            .allMatch(it -> it.outcome() == Outcome.PASSED || it.outcome() == Outcome.SKIPPED)
        ? Exit.FINE
        : Exit.FINDING;
  }

  private static String text(ProbeResult result) {
    String line = result.node() + " " + Words.of(result.outcome());
    return result.outcome() == Outcome.FAILED
        ? line + " in the " + result.layer() + ": " + result.message() + "\n  fix: " + result.fix()
        : line + ": " + result.message();
  }

  private static ObjectNode json(List<ProbeResult> results) {
    ObjectNode root = Json.object();
    ArrayNode list = root.putArray("probes");
    results.stream()
        .sorted(Comparator.comparing(ProbeResult::node))
        .forEach(
            it ->
                list.addObject()
                    .put("node", it.node())
                    .put("outcome", Words.of(it.outcome()))
                    .put("layer", it.layer())
                    .put("message", it.message())
                    .put("fix", it.fix()));
    return root;
  }
}
