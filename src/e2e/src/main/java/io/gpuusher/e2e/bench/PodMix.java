package io.gpuusher.e2e.bench;

import io.gpuusher.core.text.DataFile;
import io.gpuusher.e2e.stage.Api;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** The kinds of pods that {@link Throughput} can schedule. */
enum PodMix {
  /** Pods without preferences or persistent volumes. */
  PLAIN("plain pods"),

  /** The plain pods, each with a preferred anti-affinity to the other replicas of its workload. */
  ANTI_AFFINITY("pods with an anti-affinity"),

  /** The plain pods, each with a zonal volume of its own. */
  VOLUME("pods with a volume"),

  /** The pods of {@code public-like-pods.yaml}, in turn. */
  PUBLIC("pods like public ones");

  private static final List<String> PUBLIC_SPECS = publicSpecs();

  private static final String SHUNS_ITS_REPLICAS =
      """
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 1
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {app.kubernetes.io/name: %s}}
      """;

  final String title;

  PodMix(String title) {
    this.title = title;
  }

  /** Returns a pod as its author wrote it. Pods of one shape are the replicas of one workload. */
  ObjectNode pod(int index) {
    int shape = index % Pods.SHAPES;
    ObjectNode pod = Pods.renamed(Pods.waiting(shape), "waiting-" + index);
    if (this == PLAIN) {
      return pod;
    }
    String app = "app-" + shape;
    pod.withObject("/metadata/labels").put("app.kubernetes.io/name", app);
    pod.withArray("/metadata/ownerReferences")
        .add(
            Api.yaml(
                "{apiVersion: apps/v1, kind: ReplicaSet, name: %1$s, uid: %1$s, controller: true}"
                    .formatted(app)));
    if (this == ANTI_AFFINITY) {
      pod.withObject("/spec").set("affinity", Api.yaml(SHUNS_ITS_REPLICAS.formatted(app)));
    } else if (this == VOLUME) {
      ObjectNode models = pod.withObject("/spec/volumes/0").retain("name");
      models.putObject("persistentVolumeClaim").put("claimName", claim(index));
    } else {
      String spec = PUBLIC_SPECS.get(shape % PUBLIC_SPECS.size());
      pod.withObject("/metadata").remove("annotations");
      pod.set("spec", Api.yaml(spec.replace("APP", app).replace("CLAIM", claim(index))));
    }
    return pod;
  }

  /** Creates the ConfigMap and the volumes that this many pods of any mix refer to. */
  static void createReferencedObjects(Rig rig, int pods) {
    String namespace = Api.NAMESPACES + "/default";
    String claims = namespace + "/persistentvolumeclaims";
    rig.stage
        .api()
        .create(
            namespace + "/configmaps",
            Api.yaml(
                """
                metadata: {name: model}
                data: {MODEL_ID: meta-llama/Llama-3.1-8B-Instruct, MAX_MODEL_LEN: "16384"}
                """));
    rig.bulk.forEach(
        pods,
        (wire, index) -> {
          wire.post("/api/v1/persistentvolumes", Bulk.bytes(volume(index)));
          byte[] claim = Bulk.bytes(boundClaim(index));
          wire.post(claims, claim);
          wire.call("PUT", claims + "/" + claim(index) + "/status", claim);
        });
  }

  private static String claim(int index) {
    return "data-" + index;
  }

  private static ObjectNode volume(int index) {
    return Api.yaml(
        """
        metadata: {name: %1$s}
        spec:
          accessModes: [ReadWriteOnce]
          capacity: {storage: 100Gi}
          claimRef: {namespace: default, name: %1$s}
          csi: {driver: disk.example.com, volumeHandle: %1$s}
          nodeAffinity:
            required:
              nodeSelectorTerms:
                - matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [%2$s]}]
        """
            .formatted(claim(index), Nodes.zone(index)));
  }

  private static ObjectNode boundClaim(int index) {
    return Api.yaml(
        """
        metadata: {name: %1$s, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}, volumeName: %1$s}
        status: {phase: Bound}
        """
            .formatted(claim(index)));
  }

  private static List<String> publicSpecs() {
    List<String> documents =
        List.of(DataFile.text(PodMix.class, "public-like-pods.yaml").split("\n---\n"));
    // The file begins with a comment about itself.
    return documents.subList(1, documents.size());
  }
}
