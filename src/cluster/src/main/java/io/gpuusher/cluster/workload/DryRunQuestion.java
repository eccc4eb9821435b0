package io.gpuusher.cluster.workload;

import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * The protocol by which {@code usher explain} asks the running service through its webhook.
 *
 * <p>The question is an annotation of a pod that is created as a dry run, so the API server checks
 * that the caller may create pods in the namespace. The webhook answers in the message of a denial,
 * which comes before any quota or policy could refuse the pod.
 */
public final class DryRunQuestion {
  private static final String ANNOTATION = "explain.gpu-usher.io/question";
  private static final String MARK = "usher explain: ";

  private DryRunQuestion() {}

  /**
   * Builds the pod that carries a question. It copies the labels and the GPU resource of {@code
   * about}, so that the webhook's selectors match it whenever they match that pod.
   */
  public static ObjectNode pod(Pod about, String question) {
    ObjectNode pod =
        gpuPod(
            about.labels(), about.isGpuPod() ? about.demand().mainResource() : GpuResources.WHOLE);
    pod.withObject("/metadata/annotations").put(ANNOTATION, question);
    return pod;
  }

  /**
   * Builds a minimal GPU pod that Pod Security's {@code restricted} level and most quotas allow.
   */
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

  /** Returns the question that a pod carries, or an empty string for an ordinary pod. */
  public static String questionIn(Field pod) {
    return pod.get("metadata").get("annotations").get(ANNOTATION).text();
  }

  public static String denial(String answer) {
    return MARK + answer;
  }

  /**
   * Extracts the answer from the API server's error message, or returns empty if something else
   * refused the pod. The API server puts its own words before a webhook's, so the marker is
   * searched for.
   */
  public static Optional<String> answerIn(String message) {
    int at = message.indexOf(MARK);
    return at < 0 ? Optional.empty() : Optional.of(message.substring(at + MARK.length()));
  }
}
