package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Command;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Measures the resident memory of the service and the agent on a small cluster, after pods have
 * gone through the webhook, the extender and Kafka.
 */
final class Resident {
  private static final int NODES = 4;
  private static final int PODS_A_ROUND = 50;

  private final Rig rig;
  private final Sizes sizes;

  Resident(Rig rig, Sizes sizes) {
    this.rig = rig;
    this.sizes = sizes;
  }

  Report run() {
    rig.populate(NODES, 40);
    Server usher = rig.startUsher();
    rig.stage.registerWebhook();
    rig.stage
        .plane()
        .startScheduler(
            Schedulers.withExtender("default-scheduler", rig.stage.usher().url("extender"), true));
    Vertx vertx = Vertx.vertx();
    try {
      ChildProcess agent = startAgent(vertx);
      Series service = new Series();
      Series agents = new Series();
      Rounds.interleave(
          "resident",
          sizes.rounds,
          List.of(usher),
          server -> {
            IntStream.range(0, PODS_A_ROUND).forEach(this::passThrough);
            Rounds.pause(sizes.turn());
            service.add(mebibytes(server.process()));
            agents.add(mebibytes(agent));
          });
      return new Report(
              "Resident MiB, %d nodes, %d pods placed in each round".formatted(NODES, PODS_A_ROUND))
          .atMost("service", service, 200)
          .atMost("agent", agents, 100);
    } finally {
      vertx.close().await();
    }
  }

  static double mebibytes(ChildProcess process) {
    return Long.parseLong(
            Command.of("ps", "-o", "rss=", "-p", process.pid())
                .run(Duration.ofMinutes(1))
                .orThrow()
                .strip())
        / 1024.0;
  }

  private void passThrough(int index) {
    rig.stage.place(PodJson.of("passing-" + index, 1));
    rig.stage.api().delete(Api.PODS);
  }

  /**
   * Starts an agent that runs nvidia-smi ten times as often as by default, so that a short run
   * shows what a longer one would.
   */
  private ChildProcess startAgent(Vertx vertx) {
    Path host = rig.sandbox.newFolder("host");
    OneGpuHost.serveKubelet(vertx, host.resolve("k"));
    Command command =
        Command.java(
                Rig.options("agent"),
                "-jar",
                Usher.jar(),
                "agent",
                "--node",
                Nodes.name(0),
                "--namespace",
                "usher")
            .with(
                "--nvidia-smi",
                OneGpuHost.install(host),
                "--pod-resources",
                host.resolve("k"),
                "--interval",
                1);
    return rig.sandbox
        .start("agent", rig.asInAPod(command))
        .awaitReady(
            () ->
                rig.stage
                    .api()
                    .get(Api.NODES + "/" + Nodes.name(0))
                    .at("/metadata/annotations")
                    .has("gpu-usher.io/devices"));
  }
}
