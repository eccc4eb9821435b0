package io.gpuusher.cluster.workload;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * How {@code usher explain} asks the webhook. The question is an annotation of a dry-run pod, so
 * the API server checks the caller's right to the namespace. The answer is the message of a denial,
 * which comes before any quota or policy could refuse the pod.
 */
public final class DryRunQuestion {
  private static final String ANNOTATION = "explain.gpu-usher.io/question";
  private static final String MARK = "usher explain: ";

  private DryRunQuestion() {}

  /** A pod that the webhook's selectors take if they take {@code about}. */
  public static ObjectNode pod(Pod about, String question) {
    ObjectNode pod =
        gpuPod(
            about.labels(), about.isGpuPod() ? about.demand().mainResource() : GpuResources.WHOLE);
    pod.withObject("/metadata/annotations").put(ANNOTATION, question);
    return pod;
  }

  /** The least pod with a GPU that Pod Security's {@code restricted} and most quotas allow. */
  public static ObjectNode gpuPod(Map<String, String> labels, String resource) {
    var pod =
        (ObjectNode)
            Json.read(
                    """
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"generateName": "usher-dry-run-"},
         "spec": {"containers": [{"name": "main", "image": "gpu-usher.invalid/dry-run:1",
           "resources": {"limits": {"cpu": "100m", "memory": "64Mi"}},
           "securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false,
             "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"}}}]}}
        """)
                .node();
    labels.forEach(pod.withObject("/metadata/labels")::put);
    pod.withObject("/spec/containers/0/resources/limits").put(resource, "1");
    return pod;
  }

  /** Empty for any other pod. */
  public static String questionIn(Field pod) {
    return pod.get("metadata").get("annotations").get(ANNOTATION).text();
  }

  public static String denial(String answer) {
    return MARK + answer;
  }

  /** The answer in the API server's message, if that is the webhook's denial. */
  public static Optional<String> answerIn(String message) {
    int at = message.indexOf(MARK);
    return at < 0 ? Optional.empty() : Optional.of(message.substring(at + MARK.length()));
  }
}
