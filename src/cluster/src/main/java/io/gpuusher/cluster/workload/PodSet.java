package io.gpuusher.cluster.workload;

import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Fields;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * One pod template of a workload, with the number of pods that run from it at once. The webhook
 * finds the templates of the built-in kinds here, and those of the custom kinds that Kueue manages.
 *
 * @param name identifies the template within its workload, even after a list has been reordered; it
 *     is empty for a built-in kind
 */
public record PodSet(String name, Field template, int pods) {
  /** The API group of each custom kind whose templates can be found. */
  public static final Map<String, String> CUSTOM_GROUPS =
      Map.of(
          "JobSet", "jobset.x-k8s.io",
          "LeaderWorkerSet", "leaderworkerset.x-k8s.io",
          "RayCluster", "ray.io",
          "RayJob", "ray.io",
          "MPIJob", "kubeflow.org",
          "PyTorchJob", "kubeflow.org",
          "TFJob", "kubeflow.org",
          "XGBoostJob", "kubeflow.org",
          "PaddleJob", "kubeflow.org",
          "JAXJob", "kubeflow.org");

  private static final List<String> KUBEFLOW_SPECS =
      Stream.of("mpi", "pytorch", "tf", "xgb", "paddle", "jax")
          .map(framework -> framework + "ReplicaSpecs")
          .toList();

  /** The fields that {@link #of} reads, for every kind. */
  public static final Fields FIELDS =
      BuiltInWorkload.FIELDS.plus(
          Fields.of()
              .and(
                  "spec",
                  Fields.of(KUBEFLOW_SPECS.toArray(String[]::new))
                      .plus(Fields.of("replicatedJobs", "leaderWorkerTemplate"))
                      .plus(Fields.of("rayClusterSpec", "headGroupSpec", "workerGroupSpecs"))));

  /** Returns the templates of a workload of a built-in kind or of one in {@link #CUSTOM_GROUPS}. */
  public static List<PodSet> of(String kind, Field workload) {
    if (BuiltInWorkload.GROUPS.containsKey(kind)) {
      var builtIn = new BuiltInWorkload(kind, workload);
      return List.of(new PodSet("", builtIn.template(), builtIn.replicas()));
    }
    Field spec = workload.get("spec");
    List<PodSet> sets =
        switch (kind) {
          case "JobSet" -> spec.get("replicatedJobs").map(PodSet::ofReplicatedJob);
          case "LeaderWorkerSet" -> ofLeaderAndWorkers(spec.get("leaderWorkerTemplate"));
          case "RayCluster" -> ofRay(spec);
          case "RayJob" -> ofRay(spec.get("rayClusterSpec"));
          default -> ofKubeflow(spec);
        };
    return sets.stream().filter(it -> it.template().isPresent()).toList();
  }

  private static PodSet ofReplicatedJob(Field job) {
    var made = new BuiltInWorkload("Job", job.get("template"));
    return new PodSet(
        job.get("name").text(), made.template(), times(job.get("replicas"), made.replicas()));
  }

  /** Kueue admits each group by itself, so the number of groups does not count. */
  private static List<PodSet> ofLeaderAndWorkers(Field group) {
    Field leader = group.get("leaderTemplate");
    int size = times(group.get("size"), 1);
    return List.of(
        new PodSet("leader", leader, 1),
        new PodSet(
            "worker",
            group.get("workerTemplate"),
            leader.isPresent() ? Math.max(0, size - 1) : size));
  }

  private static List<PodSet> ofRay(Field cluster) {
    List<PodSet> sets = new ArrayList<>();
    sets.add(new PodSet("head", cluster.get("headGroupSpec").get("template"), 1));
    for (Field group : cluster.get("workerGroupSpecs").items()) {
      int pods = times(group.get("replicas"), times(group.get("numOfHosts"), 1));
      sets.add(new PodSet(group.get("groupName").text(), group.get("template"), pods));
    }
    return sets;
  }

  private static List<PodSet> ofKubeflow(Field spec) {
    List<PodSet> sets = new ArrayList<>();
    for (String key : KUBEFLOW_SPECS) {
      for (String role : spec.get(key).keys()) {
        Field replica = spec.get(key).get(role);
        sets.add(new PodSet(role, replica.get("template"), times(replica.get("replicas"), 1)));
      }
    }
    return sets;
  }

  /** Multiplies by a count that defaults to one, and stays within the range of an int. */
  private static int times(Field count, int each) {
    return (int) Math.min((double) Math.max(0, count.integer(1)) * each, Integer.MAX_VALUE);
  }
}
