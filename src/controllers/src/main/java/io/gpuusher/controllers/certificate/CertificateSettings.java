package io.gpuusher.controllers.certificate;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One certificate that the service makes for itself, under a CA of its own.
 *
 * @param secret the Secret in which the replicas share it
 * @param folder where this replica writes the files that its listeners read
 * @param hosts the DNS names and addresses that it covers
 * @param webhookConfiguration the MutatingWebhookConfiguration that has to trust the CA, if any
 * @param pinned whether a scheduler holds a copy of the CA or the certificate. A deleted Secret is
 *     then restored as it was. Otherwise deleting the Secret asks for a new CA.
 */
public record CertificateSettings(
    Purpose purpose,
    String secret,
    Path folder,
    List<String> hosts,
    @Nullable String webhookConfiguration,
    boolean pinned) {}
