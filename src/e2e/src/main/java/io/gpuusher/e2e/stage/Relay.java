package io.gpuusher.e2e.stage;

import io.gpuusher.sandbox.Loopback;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A TCP proxy to a loopback port. Tests put it between a replica and a server to break their
 * connections, as a failing network or load balancer would.
 */
public final class Relay implements AutoCloseable {
  private final ServerSocket server;
  private volatile int target;
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicInteger generation = new AtomicInteger();
  private volatile boolean refusing;

  public Relay(int target) {
    this.target = target;
    try {
      server = new ServerSocket(Loopback.freePort(), 50, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    run(this::accept);
  }

  public String address() {
    return Loopback.HOST + ":" + server.getLocalPort();
  }

  /** Sends new connections to another port. Open connections keep their target. */
  public void redirect(int port) {
    target = port;
  }

  /** Makes the open connections drop all data without closing. New connections work. */
  public void silence() {
    generation.incrementAndGet();
  }

  /** Closes every open connection, and each new one until {@link #mend} is called. */
  public void cut() {
    refusing = true;
    sockets.forEach(this::drop);
  }

  public void mend() {
    refusing = false;
  }

  @Override
  public void close() {
    cut();
    drop(server);
  }

  private void accept() {
    while (!server.isClosed()) {
      try {
        connect(server.accept());
      } catch (IOException expected) {
        // The relay was closed.
      }
    }
  }

  private void connect(Socket client) {
    sockets.add(client);
    try {
      if (refusing) {
        throw new IOException("cut");
      }
      var upstream = new Socket(InetAddress.getLoopbackAddress(), target);
      int born = generation.get();
      sockets.add(upstream);
      run(() -> copy(client, upstream, born));
      run(() -> copy(upstream, client, born));
    } catch (IOException e) {
      drop(client);
    }
  }

  private void copy(Socket from, Socket to, int born) {
    byte[] buffer = new byte[16_384];
    try {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        if (born == generation.get()) {
          to.getOutputStream().write(buffer, 0, count);
        }
      }
    } catch (IOException expected) {
      // One side has closed its connection.
    }
    drop(from);
    if (born == generation.get()) {
      drop(to);
    }
  }

  private void drop(Closeable socket) {
    sockets.removeIf(socket::equals);
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void run(Runnable work) {
    var thread = new Thread(work, "relay");
    thread.setDaemon(true);
    thread.start();
  }
}
