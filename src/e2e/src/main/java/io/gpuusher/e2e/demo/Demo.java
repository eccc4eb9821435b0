package io.gpuusher.e2e.demo;

import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Logs;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.text.Table;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.Schedulers;
import io.gpuusher.e2e.stage.Stage;
import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.e2e.stage.Wait;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import io.gpuusher.sandbox.Tool;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/**
 * Implements {@code ./usher demo}, which places the same pods with the stock scheduler and with
 * Usher, and prints both results.
 */
@Command(
    name = "usher demo",
    description =
        "Place the same pods with a stock scheduler and with Usher, on a real control plane with made-up nodes.",
    footer = {"", "Example:", "  ./usher demo --keep"})
public final class Demo implements Callable<Integer> {
  @Option(
      names = "--keep",
      description =
          "Add scattered, idle and crashing pods, and stay up until Ctrl-C, to explore with kubectl and the console.")
  private boolean keep;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      description = "Show this help.")
  boolean help;

  public static void main(String[] arguments) {
    Logs.silence();
    System.exit(
        new CommandLine(new Demo())
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  System.err.println("usher: the demo failed: " + failure.getMessage());
                  return Exit.BAD_INPUT;
                })
            .execute(arguments));
  }

  @Override
  public Integer call() throws InterruptedException {
    try (Sandbox sandbox = new Sandbox()) {
      progress("Starting etcd, kube-apiserver and Kafka on loopback");
      CompletableFuture<Kafka> starting = CompletableFuture.supplyAsync(sandbox::startKafka);
      Stage stage = new Stage(sandbox, "");
      stage.plane().startControllers("resourceclaim-controller", "replicaset-controller");
      stage.api().createAll(Api.NODES, DemoCluster.nodes());
      DraJson.install(stage.api());
      stage.api().create(DraJson.SLICES, DemoCluster.slice());
      stage
          .api()
          .create(Api.RUNTIME_CLASSES, Api.yaml("{metadata: {name: nvidia}, handler: nvidia}"));

      progress(
          "Placing "
              + DemoCluster.pods().size()
              + " plain pods on "
              + DemoCluster.nodes().size()
              + " nodes with the stock kube-scheduler");
      List<PodOutcome> stock;
      try (ChildProcess scheduler =
          stage.plane().startScheduler(Schedulers.stock(PodSpec.DEFAULT_SCHEDULER))) {
        stock = PodOutcome.ofAll(stage);
      }
      stage.api().delete(Api.PODS);
      stage.api().delete(DraJson.CLAIMS);
      Wait.until("the claims are gone", () -> stage.api().list(DraJson.CLAIMS).isEmpty());
      progress("Placing the same pods with GPU Usher");
      String kafka = starting.join().bootstrapServers();
      stage
          .usher()
          .configure("{cluster: demo, events: {kafka: {bootstrap.servers: \"" + kafka + "\"}}}");
      stage.startUsher();
      List<PodOutcome> ushered = PodOutcome.ofAll(stage);
      printPlacements(stock, ushered);

      progress("Deleting one pod, and reading the events back from Kafka");
      printEvents(stage);
      if (keep) {
        stayUp(stage, kafka);
      }
    }
    return Exit.FINE;
  }

  private static void printPlacements(List<PodOutcome> stock, List<PodOutcome> ushered) {
    System.out.println();
    Table.lines(
            List.of("POD", "GPUS", "IMAGE", "STOCK", "", "WITH USHER", ""),
            IntStream.range(0, stock.size())
                .mapToObj(
                    i -> {
                      PodOutcome before = stock.get(i);
                      PodOutcome after = ushered.get(i);
                      return List.of(
                          after.pod(),
                          String.valueOf(after.gpus()),
                          after.image(),
                          before.node(),
                          before.outcome(),
                          after.node(),
                          after.outcome());
                    })
                .toList())
        .forEach(System.out::println);
    System.out.println();
  }

  private static void printEvents(Stage stage) {
    Usher usher = stage.usher();

    stage.api().delete(Api.PODS + "/" + DemoCluster.LEAVES);
    Wait.until(
        "Kafka has every event",
        () ->
            usher.metric("usher_events_recorded_total", "pod.released") > 0
                && usher.metric("usher_events_outbox_depth") == 0);
    System.out.println();
    System.out.print(
        usher
            .command(
                "events", "--config", usher.configFile(), "--namespace", "default", "--no-follow")
            .run(Duration.ofMinutes(1))
            .orThrow());
  }

  private static void stayUp(Stage stage, String kafka) throws InterruptedException {
    progress("Adding scattered GPUs, an idle GPU and a crash");
    var dayTwo = new DayTwo(stage);
    dayTwo.setUp();
    System.out.printf(
        """

        The cluster stays up until Ctrl-C. In another terminal:

          export KUBECONFIG=%s
          %s describe pod llama-70b
          ./usher doctor --config %s
          ./usher defrag --config %<s

        The pod pretrain waits for 8 GPUs while 12 are free, jupyter holds an idle GPU, and whisper crashes.

        Console: %s
        Kafka:   %s
        """,
        stage.plane().kubeconfig(),
        Tool.KUBECTL.path(),
        stage.usher().configFile(),
        stage.usher().url("console"),
        kafka);
    // The task ends quietly with its first failure, which comes when Ctrl-C stops the API server.
    var unused =
        Executors.newSingleThreadScheduledExecutor()
            .scheduleWithFixedDelay(dayTwo::startBoundPods, 1, 1, TimeUnit.SECONDS);
    Thread.currentThread().join();
  }

  private static void progress(String step) {
    System.err.println(step + "...");
  }
}
