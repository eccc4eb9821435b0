package io.gpuusher.sandbox;

import java.net.URI;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Predicate;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.api.Dump;
import org.snakeyaml.engine.v2.api.DumpSettings;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.common.FlowStyle;

/** Starts an unmodified kube-scheduler for {@link ControlPlane#startScheduler}. */
final class Scheduler {
  private Scheduler() {}

  static ChildProcess start(
      Sandbox sandbox, CertifiedKey serving, String configuration, Path kubeconfig) {
    Path file = sandbox.newFolder("scheduler-config").resolve("config.yaml");
    int port = Loopback.freePort();
    Command command =
        Tool.KUBE_SCHEDULER.command(
            "--config=" + Disk.write(file, complete(configuration, kubeconfig)),
            "--bind-address=" + Loopback.HOST,
            "--secure-port=" + port,
            "--tls-cert-file=" + serving.certFile(),
            "--tls-private-key-file=" + serving.keyFile());
    URI base = URI.create("https://" + Loopback.HOST + ":" + port);
    SSLContext tls = sandbox.authority().sslContext();
    Predicate<String> serves = path -> Loopback.answersOk(base.resolve(path), tls, Map.of());
    // The scheduler of Kubernetes 1.30 has /healthz, but neither /readyz nor /livez.
    return sandbox
        .start("kube-scheduler", command)
        .awaitReady(
            () -> serves.test("/readyz") || (serves.test("/healthz") && !serves.test("/livez")));
  }

  /**
   * Fills in what the configuration leaves out. The scheduler ignores --kubeconfig when it has a
   * configuration file, so the kubeconfig's path goes into that file.
   */
  private static String complete(String configuration, Path kubeconfig) {
    Map<Object, Object> root =
        mapping(new Load(LoadSettings.builder().build()).loadFromString(configuration));
    root.putIfAbsent("apiVersion", "kubescheduler.config.k8s.io/v1");
    root.putIfAbsent("kind", "KubeSchedulerConfiguration");
    root.putIfAbsent("leaderElection", Map.of("leaderElect", false));
    Map<Object, Object> connection = mapping(root.get("clientConnection"));
    connection.put("kubeconfig", kubeconfig.toString());
    root.put("clientConnection", connection);
    return new Dump(DumpSettings.builder().setDefaultFlowStyle(FlowStyle.BLOCK).build())
        .dumpToString(root);
  }

  private static Map<Object, Object> mapping(@Nullable Object yaml) {
    if (yaml == null) {
      return new LinkedHashMap<>();
    }
    if (yaml instanceof Map<?, ?> map) {
      return new LinkedHashMap<>(map);
    }
    throw new SandboxException("a scheduler configuration needs a mapping in place of: " + yaml);
  }
}
