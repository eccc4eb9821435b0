package io.gpuusher.sandbox;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A real kubelet and containerd, without GPUs or a device plugin.
 *
 * <p>A kubelet that runs as the host's root rewrites the host's cgroups and sysctls. Both programs
 * therefore run under an unprivileged user id, in user, mount, PID and network namespaces of their
 * own. Two Unix sockets are their only links to the outside: one from the kubelet to the API
 * server, and one from the API server to the kubelet.
 */
public final class RealNode {
  /** The user id on the host to which the node's root is mapped. The containers' ids follow it. */
  private static final int OWNER = 200_000;

  private static final int IDS = 65_536;
  private static final Duration LIMIT = Duration.ofMinutes(1);

  /**
   * These programs are copied to the node's folder, because the node's user may have no access to
   * the folders that they are installed in.
   */
  private static final List<String> PROGRAMS =
      List.of(
          "containerd",
          "containerd-shim-runc-v2",
          "ctr",
          "runc",
          "ptp",
          "host-local",
          "loopback",
          "busybox",
          "socat");

  private static final Command IN_USER_NAMESPACE =
      Command.of("setpriv", "--reuid", OWNER, "--regid", OWNER, "--clear-groups")
          .with("unshare", "--user");

  /**
   * A script that waits for {@link #mapIds} and then runs its arguments. A program gets the
   * capabilities of the namespace's root only if it starts after the ids are mapped.
   */
  private static final String ONCE_MAPPED =
      "until [ \"$(id -u):$(id -g)\" = 0:0 ]; do sleep 0.1; done; exec \"$@\"";

  private final Path folder;

  /**
   * Creates the Node, and returns when it is ready.
   *
   * @param plane a control plane that was started with {@link #apiServerFlags}
   * @param images the node's images besides {@link NodeImage#BUSYBOX}. The node cannot pull images.
   */
  public RealNode(Sandbox sandbox, ControlPlane plane, String name, List<NodeImage> images) {
    folder = sandbox.newFolder("node");
    try {
      layOut(sandbox, plane, name, images);
      register(plane, name);
      ChildProcess process = start(sandbox, plane, name);
      mapIds(process);
      Command ready = plane.kubectl("wait", "node", name, "--for=condition=Ready", "--timeout=2s");
      process.awaitReady(() -> ready.run(LIMIT).exitCode() == 0);
    } catch (IOException e) {
      throw new SandboxException("cannot start the node " + name, e);
    }
  }

  /**
   * Returns the API server's flags that give a kubelet the rights of a node, and that give the API
   * server the client certificate for reading a kubelet's logs.
   */
  public static String[] apiServerFlags(Sandbox sandbox) {
    CertifiedKey client = sandbox.authority().client("kube-apiserver");
    return new String[] {
      "--authorization-mode=Node",
      "--kubelet-preferred-address-types=InternalIP",
      "--kubelet-client-certificate=" + client.certFile(),
      "--kubelet-client-key=" + client.keyFile()
    };
  }

  /**
   * Sets the node's runtime handlers besides runc, and thereby restarts containerd. A new node has
   * only runc.
   */
  public void setHandlers(String... names) {
    Disk.write(folder.resolve("handlers"), String.join(" ", names));
  }

  static List<String> programs() {
    return Stream.concat(PROGRAMS.stream(), Stream.of("setpriv", "unshare")).toList();
  }

  /**
   * Returns why this machine cannot run a node even though it has the {@link #programs}, or empty
   * if it can.
   */
  static Optional<String> obstacle() {
    if (!System.getProperty("user.name").equals("root")) {
      return Optional.of("only root can map the ids of a node's namespaces");
    }
    Command.Result tried =
        IN_USER_NAMESPACE
            .with("--map-root-user", "--mount", "--net", "--pid", "--fork", "--mount-proc", "true")
            .run(LIMIT);
    return tried.exitCode() == 0
        ? Optional.empty()
        : Optional.of("this machine refuses namespaces: " + tried.err().strip());
  }

  static Path onPath(String program) {
    return new Binaries(System.getenv(), Release::official)
        .onPath(program)
        .orElseThrow(() -> new SandboxException(program + " is not on the PATH"));
  }

  private void layOut(Sandbox sandbox, ControlPlane plane, String name, List<NodeImage> images)
      throws IOException {
    Path bin = Disk.directory(folder.resolve("bin"));
    for (String program : PROGRAMS) {
      Files.copy(onPath(program), bin.resolve(program));
    }
    Files.copy(Tool.KUBELET.path(), bin.resolve("kubelet"));
    try (InputStream script = requireNonNull(RealNode.class.getResourceAsStream("node.sh"))) {
      Files.copy(script, folder.resolve("node.sh"));
    }
    Files.copy(sandbox.authority().certFile(), folder.resolve("ca.crt"));
    Files.copy(
        plane.kubeconfigAs("system:node:" + name, "system:nodes"), folder.resolve("kubeconfig"));
    new NodeImage(NodeImage.BUSYBOX, Map.of(), "").saveIn(folder);
    for (NodeImage image : images) {
      image.saveIn(folder);
    }
    setHandlers();
    Command.of("chown", "-R", OWNER + ":" + OWNER, folder).run(LIMIT).orThrow();
  }

  /**
   * Creates the Node with loopback as its address, so that the API server connects to no other host
   * for a log.
   */
  private void register(ControlPlane plane, String name) {
    Path object =
        Disk.write(
            folder.resolve("node.yaml"),
            """
            apiVersion: v1
            kind: Node
            metadata: {name: "%s"}
            status: {addresses: [{type: InternalIP, address: "%s"}]}
            """
                .formatted(name, Loopback.HOST));
    plane.kubectl("create", "-f", object).run(LIMIT).orThrow();
  }

  private ChildProcess start(Sandbox sandbox, ControlPlane plane, String name) {
    int apiPort = URI.create(plane.url()).getPort();
    int kubeletPort = Loopback.freePort();
    Command socat = Command.of("socat").in(folder);
    sandbox.start(
        "socat",
        socat.with(
            "UNIX-LISTEN:api.sock,fork,user=" + OWNER, "TCP:" + Loopback.HOST + ":" + apiPort));
    sandbox.start(
        "socat",
        socat.with(
            "TCP-LISTEN:" + kubeletPort + ",fork,bind=" + Loopback.HOST,
            "UNIX-CONNECT:kubelet.sock"));
    return sandbox.start(
        name,
        IN_USER_NAMESPACE
            .with("env", "-i", "PATH=/usr/bin:/bin:/usr/sbin:/sbin")
            .with("sh", "-c", ONCE_MAPPED, "sh")
            .with("unshare", "--mount", "--net", "--pid", "--ipc", "--uts")
            .with("--fork", "--kill-child", "--mount-proc")
            .with("sh", "node.sh", name, apiPort, kubeletPort)
            .in(folder));
  }

  private static void mapIds(ChildProcess process) throws IOException {
    Path proc = Path.of("/proc", String.valueOf(process.pid()));
    // A new user namespace has an empty map.
    process.awaitReady(() -> process.isAlive() && Disk.read(proc.resolve("uid_map")).isEmpty());
    for (String map : List.of("gid_map", "uid_map")) {
      Files.writeString(proc.resolve(map), "0 " + OWNER + " " + IDS + "\n");
    }
  }
}
