package io.gpuusher.sandbox;

import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import javax.net.ssl.SSLContext;

/**
 * etcd and a kube-apiserver with RBAC. Without a {@link RealNode} there is no kubelet: create nodes
 * with their status, and delete bound pods with a grace period of zero.
 */
public final class ControlPlane {
  private final Sandbox sandbox;
  private final int port = Loopback.freePort();
  private final String adminToken = UUID.randomUUID().toString();
  private final CertifiedKey serving;
  private final SSLContext tls;
  private final Path adminKubeconfig;
  private final Etcd etcd;
  private final Command command;
  private ChildProcess apiServer;

  ControlPlane(Sandbox sandbox, List<String> flags) {
    this.sandbox = sandbox;
    serving = sandbox.authority().server();
    tls = sandbox.authority().sslContext();
    adminKubeconfig = kubeconfig(adminToken);
    etcd = new Etcd(sandbox);
    command = apiServerCommand(etcd.url(), port).withAll(flags);
    apiServer = launch(command, port);
  }

  public String url() {
    return "https://" + Loopback.HOST + ":" + port;
  }

  public String adminToken() {
    return adminToken;
  }

  /** Returns the administrator's kubeconfig. */
  public Path kubeconfig() {
    return adminKubeconfig;
  }

  /** Writes a kubeconfig for a bearer token, such as a service account's. */
  public Path kubeconfig(String token) {
    return kubeconfig(token, url());
  }

  /**
   * Writes a kubeconfig for a client that connects to the API server by another URL, such as a
   * proxy's.
   */
  public Path kubeconfig(String token, String server) {
    return writeKubeconfig("token: \"" + token + "\"", server);
  }

  /** Writes a kubeconfig with which the administrator impersonates another user. */
  public Path kubeconfigAs(String user, String group) {
    return writeKubeconfig(
        "token: \"%s\", as: \"%s\", as-groups: [\"%s\"]".formatted(adminToken, user, group), url());
  }

  private Path writeKubeconfig(String user, String server) {
    return Disk.write(
        sandbox.newFolder("kubeconfig").resolve("kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        current-context: sandbox
        contexts: [{name: sandbox, context: {cluster: sandbox, user: sandbox}}]
        clusters: [{name: sandbox, cluster: {server: "%s", certificate-authority-data: "%s"}}]
        users: [{name: sandbox, user: {%s}}]
        """
            .formatted(server, sandbox.authority().caBundle(), user));
  }

  /** Returns a kubectl command that runs as the administrator. */
  public Command kubectl(Object... arguments) {
    return asAdmin(Tool.KUBECTL.command(arguments));
  }

  /** Returns a helm command that runs as the administrator. */
  public Command helm(Object... arguments) {
    return asAdmin(Tool.HELM.command(arguments));
  }

  /**
   * Starts a kube-scheduler and waits for its caches.
   *
   * @param configuration a KubeSchedulerConfiguration in YAML. Its {@code apiVersion}, {@code kind}
   *     and kubeconfig are filled in, and leader election is off unless it is mentioned.
   */
  public ChildProcess startScheduler(String configuration) {
    return startScheduler(configuration, adminKubeconfig);
  }

  public ChildProcess startScheduler(String configuration, Path kubeconfig) {
    return Scheduler.start(sandbox, serving, configuration, kubeconfig);
  }

  /**
   * Starts a kube-controller-manager that runs only the named controllers, such as {@code
   * replicaset}.
   */
  public ChildProcess startControllers(String... names) {
    return sandbox.start(
        "kube-controller-manager",
        Tool.KUBE_CONTROLLER_MANAGER.command(
            "--kubeconfig=" + adminKubeconfig,
            "--controllers=" + String.join(",", names),
            "--leader-elect=false",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
            "--secure-port=0"));
  }

  public synchronized ChildProcess apiServer() {
    return apiServer;
  }

  /** Kills the API server, as a crash would. etcd keeps its data. */
  public synchronized void stopApiServer() {
    apiServer.kill();
  }

  /** Starts the API server again on the same port, unless it is running. */
  public synchronized void startApiServer() {
    if (!apiServer.isAlive()) {
      apiServer = launch(command, port);
    }
  }

  public String etcdUrl() {
    return etcd.url();
  }

  /** Starts a further API server for this cluster, which connects to etcd by the given URL. */
  public ChildProcess startAnotherApiServer(int securePort, String etcdUrl) {
    return launch(apiServerCommand(etcdUrl, securePort), securePort);
  }

  /**
   * Backs up etcd. Running the result restores the backup and restarts the API server, and works
   * only once.
   */
  public synchronized Runnable backUp() {
    Path backup = etcd.backUp();
    return () -> {
      stopApiServer();
      etcd.restore(backup);
      startApiServer();
    };
  }

  private Command asAdmin(Command client) {
    return client
        .env("KUBECONFIG", adminKubeconfig)
        .env("KUBECACHEDIR", adminKubeconfig.resolveSibling("cache"));
  }

  private ChildProcess launch(Command server, int securePort) {
    return sandbox
        .start("kube-apiserver", server)
        .awaitReady(
            () ->
                Loopback.isListening(securePort)
                    && serves(securePort, "/readyz")
                    && serves(securePort, "/api/v1/namespaces/default"));
  }

  private boolean serves(int securePort, String path) {
    return Loopback.answersOk(
        URI.create("https://" + Loopback.HOST + ":" + securePort + path),
        tls,
        Map.of("Authorization", "Bearer " + adminToken));
  }

  private Command apiServerCommand(String etcdUrl, int securePort) {
    Path tokens = sandbox.newFolder("tokens").resolve("tokens.csv");
    Disk.write(tokens, adminToken + ",admin,admin,system:masters\n");
    CertifiedKey signer = sandbox.authority().client("service-accounts");
    return Tool.KUBE_APISERVER
        .command(
            "--etcd-servers=" + etcdUrl,
            "--bind-address=" + Loopback.HOST,
            "--advertise-address=" + Loopback.HOST,
            "--secure-port=" + securePort,
            "--tls-cert-file=" + serving.certFile(),
            "--tls-private-key-file=" + serving.keyFile(),
            "--token-auth-file=" + tokens,
            "--authorization-mode=RBAC",
            "--service-account-issuer=" + url(),
            "--service-account-key-file=" + signer.certFile(),
            "--service-account-signing-key-file=" + signer.keyFile(),
            "--service-cluster-ip-range=10.96.0.0/16",
            "--endpoint-reconciler-type=none",
            "--allow-privileged",
            "--enable-priority-and-fairness=false",
            // Both admission plugins rely on controllers that do not run here.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
        .env("GOGC", System.getenv().getOrDefault("GOGC", "200"));
  }
}
