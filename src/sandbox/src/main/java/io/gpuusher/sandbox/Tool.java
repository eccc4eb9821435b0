package io.gpuusher.sandbox;

import java.nio.file.Path;

/** A program that the sandbox can find or install, and the version it installs. */
public enum Tool {
  // conda-forge has no etcd newer than 3.4.
  ETCD("etcd", "etcd", "3.4.16", "3.6.5"),
  KUBE_APISERVER("kube-apiserver", "kubernetes-server", Tool.KUBERNETES, Tool.KUBERNETES),
  KUBE_SCHEDULER("kube-scheduler", "kubernetes-server", Tool.KUBERNETES, Tool.KUBERNETES),
  KUBE_CONTROLLER_MANAGER(
      "kube-controller-manager", "kubernetes-server", Tool.KUBERNETES, Tool.KUBERNETES),
  KUBELET("kubelet", "kubernetes-server", Tool.KUBERNETES, Tool.KUBERNETES),
  KUBECTL("kubectl", "kubernetes-client", Tool.KUBERNETES, Tool.KUBERNETES),
  HELM("helm", "kubernetes-helm", "4.2.0", "4.2.0"),
  // conda-forge has neither promtool nor the registry. Newer Debian releases have moved promtool
  // out of the package prometheus.
  PROMTOOL("promtool", "promtool|prometheus", "", "2.42.0"),
  REGISTRY("docker-registry", "docker-registry", "", "2.8.3");

  private static final String KUBERNETES = "1.34.3";

  final String program;

  /**
   * The package's name on conda-forge. For a tool with no {@link #condaVersion}, it is a regular
   * expression for Debian's package names.
   */
  final String packageName;

  final String condaVersion;
  final String releaseVersion;

  Tool(String program, String packageName, String condaVersion, String releaseVersion) {
    this.program = program;
    this.packageName = packageName;
    this.condaVersion = condaVersion;
    this.releaseVersion = releaseVersion;
  }

  /** Returns the path of the executable, after installing the tool if it is missing. */
  public Path path() {
    return new Binaries(System.getenv(), Release::official).find(this);
  }

  public Command command(Object... arguments) {
    return Command.of(path()).with(arguments);
  }
}
