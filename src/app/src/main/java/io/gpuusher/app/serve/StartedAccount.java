package io.gpuusher.app.serve;

import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ServiceAccount;
import io.fabric8.kubernetes.api.model.admissionregistration.v1.MutatingWebhookConfiguration;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpuusher.cluster.client.RepeatingThread;
import io.gpuusher.cluster.patch.PolicyLabels;
import io.gpuusher.format.json.Json;
import java.time.Duration;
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
  private static final Duration RETRY = Duration.ofSeconds(1);

  /**
   * The account is checked again this often, because an upgrade or a forced sync of Argo CD may
   * replace it with one that lacks the label.
   */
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

  private long nextCheckNanos = System.nanoTime();

  /** Returns at once, and keeps the account labelled in the background until the JVM ends. */
  void keepLabelled(KubernetesClient client, String namespace) {
    RepeatingThread.every(
            RETRY,
            "started-account",
            "turn the failure policy on",
            () -> {
              if (System.nanoTime() - nextCheckNanos >= 0 && label(client, namespace)) {
                nextCheckNanos = System.nanoTime() + RECHECK.toNanos();
              }
            })
        .start();
  }

  /** Patches the account if necessary. Returns false if the webhook has yet to label it. */
  private boolean label(KubernetesClient client, String namespace) {
    var owner = client.resources(MutatingWebhookConfiguration.class).withName(ownerName).get();
    if (owner == null) {
      return true;
    }
    var account = client.resources(ServiceAccount.class).inNamespace(namespace).withName(name);
    return isMarked(account.require(), owner)
        || isMarked(account.patch(PatchContext.of(PatchType.JSON_MERGE), ownedBy(owner)), owner);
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
