package io.gpuusher.e2e.chart;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Does what kube-proxy does: gives each new connection to an endpoint, and leaves open ones alone.
 */
final class ServiceProxy implements AutoCloseable {
  private final List<Integer> endpoints = new CopyOnWriteArrayList<>();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final ServerSocket listener;
  private final boolean sessionAffinity;

  /** With {@code sessionAffinity}, every connection goes to the oldest endpoint. */
  ServiceProxy(boolean sessionAffinity) {
    this.sessionAffinity = sessionAffinity;
    try {
      listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.execute(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  void add(int port) {
    endpoints.add(port);
  }

  void remove(Integer port) {
    endpoints.remove(port);
  }

  private void accept() {
    for (int count = 0; !listener.isClosed(); count++) {
      try {
        Socket client = listener.accept();
        List<Integer> ready = List.copyOf(endpoints);
        if (ready.isEmpty()) {
          client.close();
        } else {
          int port = ready.get(sessionAffinity ? 0 : count % ready.size());
          threads.execute(() -> forward(client, port));
        }
      } catch (IOException expected) {
        // The listener was closed.
      }
    }
  }

  private void forward(Socket client, int port) {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), port)) {
      threads.execute(() -> copy(client, server));
      copy(server, client);
    } catch (IOException expected) {
      // The caller sees its connection close.
    }
  }

  private static void copy(Socket from, Socket to) {
    try {
      to.setTcpNoDelay(true);
      from.getInputStream().transferTo(to.getOutputStream());
      to.shutdownOutput();
    } catch (IOException expected) {
      // One side has gone.
    }
  }

  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    threads.shutdownNow();
  }
}
