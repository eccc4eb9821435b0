package io.gpuusher.e2e.stage;

import io.gpuusher.e2e.stage.StreamStage.Replica;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Loopback;
import java.net.URI;
import java.util.List;

/**
 * A second API server behind the replicas' load balancer. Tests cut it off from etcd, so that its
 * watches stay open but deliver no changes.
 */
public final class SecondApiServer implements AutoCloseable {
  private final int firstPort;
  private final int port = Loopback.freePort();
  private final Relay toEtcd;
  private final ChildProcess process;
  private List<Replica> served = List.of();

  SecondApiServer(ControlPlane plane) {
    firstPort = URI.create(plane.url()).getPort();
    toEtcd = new Relay(URI.create(plane.etcdUrl()).getPort());
    process = plane.startAnotherApiServer(port, "http://" + toEtcd.address());
  }

  /** Closes the replicas' connections, and sends their new connections to this server. */
  public void serve(List<Replica> replicas) {
    served = replicas;
    for (Replica replica : replicas) {
      replica.toApi().redirect(port);
      replica.toApi().cut();
      replica.toApi().mend();
    }
  }

  public void loseEtcd() {
    toEtcd.cut();
  }

  /**
   * Sends new connections back to the first server and leaves the open ones alone, as a load
   * balancer does when a server is no longer ready.
   */
  public void takeNoNewConnections() {
    served.forEach(replica -> replica.toApi().redirect(firstPort));
  }

  @Override
  public void close() {
    takeNoNewConnections();
    process.kill();
    toEtcd.close();
  }
}
