package io.gpuusher.app.reschedule;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ClusterOptions;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.reschedule.Planner.Effect;
import io.gpuusher.app.reschedule.Planner.Plan;
import io.gpuusher.app.reschedule.Planner.Scope;
import io.gpuusher.core.pod.PodSpec;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/**
 * Implements {@code usher reschedule}, which recreates the pods that are pending because of Usher,
 * as before an uninstall. They have to be recreated because a pod's scheduler name and node
 * affinity are immutable.
 */
@Command(
    name = "reschedule",
    description =
        "Recreates the pods that wait for GPU Usher, so that the default scheduler takes them."
            + " It first lists the pods that it cannot recreate.",
    footer = {
      "",
      "Examples:",
      "  usher reschedule --dry-run",
      "  usher reschedule --all --force",
      "  usher reschedule --switch-off",
      "",
      "Exit status: 0 no pod is left waiting, 1 some are or would be, 2 bad input."
    })
public final class RescheduleCommand implements Callable<Integer> {
  /**
   * How many times the command plans again. When Helm returns, a stopping replica still answers for
   * some seconds, and the API server takes a moment to notice a deleted webhook.
   */
  private static final int ROUNDS = 5;

  private static final Duration PAUSE = Duration.ofSeconds(2);

  @Spec private CommandSpec spec;
  @Mixin private ClusterOptions cluster;

  @Option(
      names = "--scheduler-name",
      paramLabel = "NAME",
      description = "The chart's scheduler.bundled.name. Default: gpu-usher.")
  private String scheduler = "gpu-usher";

  @Option(names = "--dry-run", description = "Only list the pods.")
  private boolean dryRun;

  @Option(names = "--force", description = "Also delete the pods that cannot be recreated.")
  private boolean force;

  @Option(
      names = "--all",
      description =
          "Also recreate the waiting pods to which Usher added node affinity or device"
              + " selectors. Use this before an uninstall.")
  private boolean all;

  @Option(
      names = "--switch-off",
      description =
          "For an emergency: first delete the webhook and the policies that refuse pods in an"
              + " outage, then do as --all does. The next helm upgrade puts them back.")
  private boolean switchOff;

  @Override
  public Integer call() throws InterruptedException {
    if (!scheduler.matches("[a-z0-9][-a-z0-9.]*") || scheduler.equals(PodSpec.DEFAULT_SCHEDULER)) {
      throw new BadInput(
          "--scheduler-name: expected the bundled scheduler's name, found "
              + Text.quote(scheduler));
    }
    try (KubernetesClient client = cluster.connect(Runtimes.small())) {
      if (switchOff && !dryRun) {
        OffSwitch.flip(client, name -> spec.commandLine().getOut().println("Deleted " + name));
      }
      Plan plan = Planner.plan(client, scheduler, scope());
      for (int round = 0; round < ROUNDS && obstacle(plan).isPresent() && !dryRun; round++) {
        plan = planAgain(client);
      }
      print(plan.steps());
      if (scope() == Scope.ROUTED && plan.onNewPods().contains(Effect.ADDS_AFFINITY)) {
        new Notes(spec)
            .accept(
                "the new pods get Usher's node affinity, which outlasts an uninstall; to leave, see"
                    + " docs/getting-started/install.md#uninstall");
      }
      boolean done = dryRun ? plan.steps().stream().allMatch(this::isWanted) : run(client, plan);
      return done ? Exit.FINE : Exit.FINDING;
    }
  }

  /** Returns whether no pod is left waiting. */
  private boolean run(KubernetesClient client, Plan plan) throws InterruptedException {
    Optional<String> obstacle = obstacle(plan);
    if (obstacle.isPresent()) {
      throw new BadInput(
          (switchOff ? "no pod" : "nothing")
              + " was changed, because "
              + obstacle.get()
              + ", and run this again");
    }
    Rescheduler rescheduler = new Rescheduler(client, scheduler);
    boolean replaced = true;
    Set<String> left = new HashSet<>();
    List<Step> steps = plan.steps();
    for (int round = 0; round < ROUNDS && !steps.isEmpty(); round++) {
      for (Step step : steps) {
        if (!isWanted(step) || !apply(rescheduler, step)) {
          left.add(step.title());
        }
      }
      replaced &= finish(rescheduler);
      steps =
          planAgain(client).steps().stream().filter(step -> !left.contains(step.title())).toList();
      if (!steps.isEmpty()) {
        spec.commandLine().getOut().println("These have come or changed since.");
        print(steps);
      }
    }
    return replaced && left.isEmpty() && steps.isEmpty();
  }

  private Plan planAgain(KubernetesClient client) throws InterruptedException {
    Thread.sleep(PAUSE.toMillis());
    return Planner.plan(client, scheduler, scope());
  }

  private boolean apply(Rescheduler rescheduler, Step step) throws InterruptedException {
    try {
      rescheduler.apply(step);
      return true;
    } catch (IOException e) {
      spec.commandLine().getErr().println("usher: " + step.title() + ": " + e.getMessage());
      return false;
    }
  }

  private boolean finish(Rescheduler rescheduler) throws InterruptedException {
    try {
      rescheduler.finish();
      return true;
    } catch (IOException e) {
      spec.commandLine().getErr().println("usher: " + e.getMessage());
      return false;
    }
  }

  private Scope scope() {
    if (switchOff) {
      return Scope.ALL_WITHOUT_WEBHOOK;
    }
    return all ? Scope.ALL : Scope.ROUTED;
  }

  /**
   * Returns why recreated pods would be stuck like the old ones, with the fix, or empty if they
   * would not.
   */
  private Optional<String> obstacle(Plan plan) {
    Set<Effect> effects = plan.onNewPods();
    if (effects.isEmpty()) {
      return Optional.empty();
    }
    return switch (scope()) {
      case ROUTED ->
          Optional.of(
                  "new pods still go to "
                      + scheduler
                      + ": upgrade the release with --set scheduler.mode=none --wait")
              .filter(text -> effects.contains(Effect.ROUTES));
      case ALL ->
          Optional.of(
              effects.contains(Effect.REFUSES)
                  ? "no replica answers, so new pods are refused: add --switch-off"
                  : "new pods still get Usher's scheduler or affinity: upgrade the release with the"
                      + " chart's leaving.yaml and --wait");
      case ALL_WITHOUT_WEBHOOK ->
          Optional.of(
              "Usher is still in the path of new pods: pause the tool that puts its webhook back,"
                  + " such as Argo CD");
    };
  }

  private boolean isWanted(Step step) {
    return step.action().saves() || (force && step.action() == Step.Action.DELETE);
  }

  private void print(List<Step> steps) {
    PrintWriter out = spec.commandLine().getOut();
    if (steps.isEmpty()) {
      out.println(
          scope() == Scope.ROUTED
              ? "No pod waits for the scheduler " + scheduler + "."
              : "No pod waits because of GPU Usher.");
    }
    String last = "";
    for (Step step : steps) {
      String heading =
          switch (step.action()) {
            case LEAVE -> "Cannot be saved, and left waiting:";
            case DELETE ->
                force ? "Cannot be saved, only deleted:" : "Cannot be saved; --force deletes them:";
            case EDIT, REPLACE, COPY -> "Can be saved:";
          };
      if (!heading.equals(last)) {
        out.println(heading);
      }
      last = heading;
      out.println("  " + step.title() + ": " + step.reason());
    }
  }
}
