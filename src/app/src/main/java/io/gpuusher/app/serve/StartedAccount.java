package io.gpuusher.app.serve;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.format.json.Json;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns on the chart's policies that refuse GPU pods in an outage. They apply while one
 * ServiceAccount of the release has the label {@link PolicyLabels#STARTED}.
 *
 * <p>A replica does not write that label. It patches the account, and the webhook adds the label
 * when the API server asks it about the patch. So a release that the API server has never reached,
 * as behind a firewall or with a wrong CA, refuses no pod.
 *
 * <p>The patch makes the webhook configuration the account's owner. If an administrator deletes the
 * configuration, the garbage collector removes the account. Otherwise the policies would go on to
 * refuse every GPU pod, since none could pass the webhook any more.
 */
final class StartedAccount {
  private static final Logger LOG = LoggerFactory.getLogger(StartedAccount.class);
  private static final Duration RETRY = Duration.ofSeconds(1);

  /** A later upgrade or a forced sync of Argo CD may replace the account, without its label. */
  private static final Duration RECHECK = Duration.ofSeconds(30);

  @Option(
      names = "--started-account",
      required = true,
      paramLabel = "NAME",
      description = "The ServiceAccount that the webhook is to label once it is reached.")
  private String name = "";

  @Option(
      names = "--started-account-owner",
      required = true,
      paramLabel = "NAME",
      description = "The MutatingWebhookConfiguration with which that account is to be deleted.")
  private String ownerName = "";

  private String lastProblem = "";

  /** Returns at once, and goes on in the background until the JVM ends. */
  void keepLabelled(KubernetesClient client, String namespace) {
    Thread thread = new Thread(() -> run(client, namespace), "started-account");
    thread.setDaemon(true);
    thread.start();
  }

  private void run(KubernetesClient client, String namespace) {
    try {
      while (true) {
        Thread.sleep(attempt(client, namespace).toMillis());
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Returns how long to wait before the next attempt. */
  private Duration attempt(KubernetesClient client, String namespace) {
    try {
      var owner = client.resources(MutatingWebhookConfiguration.class).withName(ownerName).get();
      if (owner == null) {
        return RECHECK;
      }
      var account = client.resources(ServiceAccount.class).inNamespace(namespace).withName(name);
      boolean done =
          isMarked(account.require(), owner)
              || isMarked(
                  account.patch(PatchContext.of(PatchType.JSON_MERGE), ownedBy(owner)), owner);
      lastProblem = "";
      return done ? RECHECK : RETRY;
    } catch (KubernetesClientException e) {
      String problem = KubernetesClients.explain(e);
      if (!problem.equals(lastProblem)) {
        LOG.atWarn().addKeyValue("cause", problem).log("cannot turn the failure policy on");
      }
      lastProblem = problem;
      return RETRY;
    }
  }

  private static boolean isMarked(ServiceAccount account, MutatingWebhookConfiguration owner) {
    ObjectMeta metadata = account.getMetadata();
    return metadata.getLabels().containsKey(PolicyLabels.STARTED)
        && account.hasOwnerReferenceFor(owner);
  }

  private static String ownedBy(MutatingWebhookConfiguration owner) {
    ObjectNode change = Json.object();
    change
        .withArray("/metadata/ownerReferences")
        .addObject()
        .put("apiVersion", owner.getApiVersion())
        .put("kind", owner.getKind())
        .put("name", owner.getMetadata().getName())
        .put("uid", owner.getMetadata().getUid());
    return change.toString();
  }
}
