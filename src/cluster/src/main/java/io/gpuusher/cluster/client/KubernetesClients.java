package io.gpuusher.cluster.client;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.NamedContext;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.Interceptor;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory;
import io.fabric8.kubernetes.model.jackson.Jackson2JdkTypesModule;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Document;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.format.yaml.TextFiles;
import io.vertx.core.Vertx;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.ext.web.client.WebClientOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/**
 * Creates the fabric8 clients of the service, the agent and the commands, from a kubeconfig or from
 * the pod's service account.
 */
public final class KubernetesClients {
  private KubernetesClients() {}

  /**
   * Creates a client without connecting yet. Throws {@link BadInput} if no cluster is configured.
   */
  public static KubernetesClient connect(Vertx vertx) {
    return connect(vertx, null, null);
  }

  /** Creates a client for the given kubeconfig and context. Null selects the default of either. */
  public static KubernetesClient connect(
      Vertx vertx, @Nullable Path kubeconfig, @Nullable String context) {
    if (kubeconfig != null && !Files.isReadable(kubeconfig)) {
      throw new BadInput("--kubeconfig: cannot read " + kubeconfig);
    }
    Config config;
    try {
      config =
          kubeconfig == null
              ? Config.autoConfigure(context)
              : Config.fromKubeconfig(context, kubeconfig.toFile());
    } catch (RuntimeException e) {
      throw new BadInput("cannot read the kubeconfig: " + explain(e));
    }
    NamedContext current = config.getCurrentContext();
    // For an unknown name, fabric8 silently uses the current context, which may be another cluster.
    if (context != null && (current == null || !context.equals(current.getName()))) {
      List<String> known =
          config.getContexts().stream().map(it -> Text.plain(it.getName(), 253)).toList();
      throw new BadInput(
          "--context: the kubeconfig has no context "
              + Text.quote(context)
              + Spelling.hint(context, known));
    }
    if (current == null && kubeconfig != null) {
      throw new BadInput("--kubeconfig: " + kubeconfig + " has no current context; give --context");
    }
    if (current == null && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      String given = System.getenv("KUBECONFIG");
      throw new NoCluster(
          given == null
              ? "no cluster: set KUBECONFIG, or run in a pod with a service account"
              : "no cluster: KUBECONFIG is "
                  + given
                  + ", which is missing or has no current context");
    }
    if (current != null && config.getFileWithAuthInfo() != null) {
      impersonate(config, current.getContext().getUser());
    }
    config.setUserAgent("gpu-usher");

    config.setRequestRetryBackoffLimit(1);
    config.setRequestTimeout(60_000);
    try {
      return new KubernetesClientBuilder()
          .withConfig(config)
          .withKubernetesSerialization(serialization())
          .withHttpClientFactory(new Connections(vertx))
          .build();
    } catch (KubernetesClientException e) {
      throw new BadInput("cannot use the kubeconfig: " + explain(e));
    }
  }

  /**
   * An HTTP client with the same credentials that shares no connection with any other, and that
   * never repeats a request by itself. The caller closes it.
   *
   * @param client from {@link #connect}
   */
  public static HttpClient withOwnConnections(KubernetesClient client) {
    Config config = client.getConfiguration();
    return ((Interceptor.RequestTags) client.getHttpClient())
        .getTag(Connections.class)
        .newBuilder(config)
        .tag(
            new RequestConfigBuilder(config.getRequestConfig())
                .withRequestRetryBackoffLimit(0)
                .build())
        .build();
  }

  /**
   * Applies the kubeconfig's {@code as} and {@code as-groups}. fabric8 ignores them, and would act
   * with other permissions than kubectl does.
   */
  private static void impersonate(Config config, @Nullable String user) {
    for (Document file :
        Documents.parse(TextFiles.decode(TextFiles.read(config.getFileWithAuthInfo().toPath())))) {
      for (Field entry : file.root().get("users").items()) {
        Field own = entry.get("user");
        if (entry.get("name").text().equals(user) && !own.get("as").text().isEmpty()) {
          config.setImpersonateUsername(own.get("as").text());
          config.setImpersonateGroups(own.get("as-groups").map(Field::text).toArray(String[]::new));
        }
      }
    }
  }

  /**
   * Registers only the kinds that are needed. fabric8's own search for kinds loads 600 classes at
   * start-up.
   */
  private static KubernetesSerialization serialization() {
    var serialization =
        new KubernetesSerialization(
            JsonMapper.builderWithJackson2Defaults()
                .addModule(new Jackson2JdkTypesModule())
                .build(),
            false);
    List.of(Lease.class, Status.class).forEach(serialization::registerKubernetesResource);
    return serialization;
  }

  /**
   * Creates HTTP clients that drop idle connections early. When a load balancer fails over, every
   * open connection goes silent, so idle ones are kept only long enough for an agent's next Lease
   * renewal.
   */
  private static final class Connections extends Vertx5HttpClientFactory {
    Connections(Vertx vertx) {
      super(vertx);
    }

    /** The tag lets {@link #withOwnConnections} find the factory that a client came from. */
    @Override
    public HttpClient.Builder newBuilder(Config config) {
      HttpClient.Builder builder = super.newBuilder(config);
      builder.tag(this);
      return builder;
    }

    @Override
    protected void additionalConfig(
        WebClientOptions http, WebSocketClientOptions sockets, PoolOptions pool) {
      http.setKeepAliveTimeout(25).setIdleTimeoutUnit(TimeUnit.SECONDS).setReadIdleTimeout(70);
    }
  }

  /**
   * Returns one line for a failure: the API server's message if there is one, and else that of the
   * root cause.
   */
  public static String explain(Throwable failure) {
    Throwable cause = failure;
    while (true) {
      if (cause instanceof KubernetesClientException refused
          && refused.getStatus() != null
          && refused.getStatus().getMessage() != null) {
        return Text.plain(refused.getStatus().getMessage(), 300);
      }
      Throwable next = cause.getCause();
      if (next == null) {
        return Text.plain(
            requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName()), 300);
      }
      cause = next;
    }
  }
}
