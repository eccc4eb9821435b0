package io.gpuusher.e2e.stage;

import io.gpuusher.e2e.stage.StreamStage.Replica;
import io.gpuusher.sandbox.ChildProcess;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Loopback;
import java.net.URI;
import java.util.List;

/** A second API server behind the replicas' load balancer, which can lose its way to etcd. */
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

  /** Ends the replicas' connections, and gives their new ones to this server. */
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

  /** As a load balancer does with a server that is not ready: open connections stay. */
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
