package io.gpuusher.e2e.differential;

import static java.util.stream.Collectors.joining;

import io.gpuusher.e2e.differential.PodPlan.Role;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.Stage;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.node.ObjectNode;

/** The copy of a pool for one side of the comparison, stock or Usher, as Kubernetes objects. */
record Twin(Pool pool, boolean usher) {
  static final String STORAGE_CLASS = "never-provisioned";

  String name() {
    return (usher ? "usher-" : "stock-") + pool.name();
  }

  String nameOf(PodPlan pod) {
    return name() + "-p" + pool.pods().indexOf(pod);
  }

  String nodeName(String node) {
    return name() + "-" + node;
  }

  List<PodPlan> pods(Role role) {
    return pool.pods().stream().filter(pod -> pod.role == role).toList();
  }

  static String priorityClass(boolean urgent, boolean mayPreempt) {
    return (urgent ? "urgent" : "ordinary") + (mayPreempt ? "" : "-patient");
  }

  NodeJson node(Pool.Node node) {
    NodeJson json =
        NodeJson.a100(nodeName(node.name()), node.gpus())
            .allocatable("cpu", node.cores())
            .label("pool", name());
    if (node.pairs()) {
      json.topology(pairs(node.gpus()));
    }
    return node.tainted() ? json : json.untainted();
  }

  ObjectNode pod(PodPlan plan) {
    PodJson pod =
        PodJson.of(nameOf(plan), plan.gpus)
            .limit("cpu", plan.cpuMilli + "m")
            .label("group", groupOf(plan.constraint))
            .spec(
                "{terminationGracePeriodSeconds: 0, nodeSelector: {pool: %s}, priorityClassName: %s}"
                    .formatted(name(), priorityClass(plan.urgent, plan.mayPreempt)));
    if (plan.gpus > 0) {
      pod.spec("tolerations: [{key: nvidia.com/gpu, operator: Exists}]");
    }
    if (!usher || plan.role != Role.GPU) {
      pod.label(Stage.BYPASS_LABEL, "");
    }
    if (plan.role == Role.RUNNING) {
      pod.spec("nodeName: " + nodeName(plan.node));
    } else if (plan.role == Role.STUCK) {
      pod.spec("schedulerName: volcano");
    }
    if (plan.linked) {
      pod.needs("interconnect", "nvlink");
    }
    if (plan.gatedMillis > 0) {
      pod.spec("schedulingGates: [{name: example.test/quota}]");
    }
    if (plan.volume != PodPlan.Volume.NONE) {
      pod.spec(
          "volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]"
              .formatted(nameOf(plan)));
    }
    constrain(pod, plan);
    return pod.json();
  }

  /** A local volume that is bound to the pod's claim. */
  ObjectNode volume(PodPlan plan) {
    return Api.yaml(
        """
        metadata: {name: %1$s}
        spec:
          accessModes: [ReadWriteOnce]
          capacity: {storage: 1Gi}
          local: {path: /data}
          claimRef: {namespace: default, name: %1$s}
          nodeAffinity: {required: {nodeSelectorTerms: [%2$s]}}"""
            .formatted(nameOf(plan), term(plan)));
  }

  ObjectNode claim(PodPlan plan) {
    ObjectNode claim =
        Api.yaml("spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}");
    claim.withObject("/metadata").put("name", nameOf(plan));
    if (plan.volume == PodPlan.Volume.LOCAL) {
      claim.withObject("/metadata/annotations").put("pv.kubernetes.io/bind-completed", "yes");
      claim.withObject("/spec").put("volumeName", nameOf(plan));
    } else {
      claim.withObject("/spec").put("storageClassName", STORAGE_CLASS);
    }
    return claim;
  }

  private void constrain(PodJson pod, PodPlan plan) {
    String required = "requiredDuringSchedulingIgnoredDuringExecution";
    String peers = peers(plan.constraint);
    switch (plan.volume == PodPlan.Volume.FAILING
        ? PodPlan.Constraint.NODE_AFFINITY
        : plan.constraint) {
      case NONE -> {}
      case HOST_PORT ->
          pod.json()
              .withArray("/spec/containers/0/ports")
              .addObject()
              .put("containerPort", 80)
              .put("hostPort", 80);
      case ANTI_AFFINITY ->
          pod.spec("affinity: {podAntiAffinity: {%s: [{%s}]}}".formatted(required, peers));
      case REPELLING ->
          pod.spec(
              "affinity: {podAntiAffinity: {%s: [{%s}]}}"
                  .formatted(required, peers(PodPlan.Constraint.NONE)));
      case SPREAD ->
          pod.spec(
              "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, %s}]"
                  .formatted(peers));
      case PREFERRED_ANTI_AFFINITY ->
          pod.spec(
              "affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {%s}}]}}"
                  .formatted(peers));
      case SOFT_SPREAD ->
          pod.spec(
              "topologySpreadConstraints: [{maxSkew: 1, whenUnsatisfiable: ScheduleAnyway, %s}]"
                  .formatted(peers));
      case NODE_AFFINITY ->
          pod.spec(
              "affinity: {nodeAffinity: {%s: {nodeSelectorTerms: [%s]}}}"
                  .formatted(required, term(plan)));
      case PREFERENCE ->
          pod.spec(
              "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: %s}]}}"
                  .formatted(term(plan)));
    }
  }

  private String peers(PodPlan.Constraint constraint) {
    return "topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {group: %s}}"
        .formatted(groupOf(constraint));
  }

  private String groupOf(PodPlan.Constraint constraint) {
    return name() + "-" + constraint;
  }

  private String term(PodPlan plan) {
    return "{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%s]}]}"
        .formatted(nodeName(plan.node));
  }

  /** The output of {@code nvidia-smi topo -m} for cards that are bridged in pairs. */
  private static String pairs(int gpus) {
    var text =
        new StringBuilder(
            IntStream.range(0, gpus).mapToObj("\tGPU%d"::formatted).collect(joining()));
    for (int row = 0; row < gpus; row++) {
      text.append("\nGPU").append(row);
      for (int column = 0; column < gpus; column++) {
        text.append(row == column ? "\tX" : row / 2 == column / 2 ? "\tNV12" : "\tSYS");
      }
    }
    return text.toString();
  }
}
