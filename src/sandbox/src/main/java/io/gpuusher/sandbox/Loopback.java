package io.gpuusher.sandbox;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Hands out free ports on 127.0.0.1, and checks whether a server answers on them. */
public final class Loopback {
  public static final String HOST = "127.0.0.1";

  // The ports lie below the ephemeral range, so that no outgoing connection takes a port before its
  // server binds it or while that server restarts.
  private static final int FIRST_PORT = 20_000;
  private static final int LAST_PORT = 32_000;
  private static final int TIMEOUT_MILLIS = 2_000;

  // A TCP port looks free until its server starts, and while it restarts. Holding the UDP port of
  // the same number claims it against every sandbox on the machine, until this JVM ends.
  private static final Set<DatagramSocket> CLAIMS = ConcurrentHashMap.newKeySet();

  private Loopback() {}

  /** Returns a port that is free now, and that this class has not handed out in any running JVM. */
  public static int freePort() {
    for (int attempt = 0; attempt < 1_000; attempt++) {
      int port = ThreadLocalRandom.current().nextInt(FIRST_PORT, LAST_PORT);
      if (claim(port) && canBind(port)) {
        return port;
      }
    }
    throw new SandboxException("no free port from " + FIRST_PORT + " to " + LAST_PORT);
  }

  public static boolean isListening(int port) {
    try (Socket socket = new Socket()) {
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), TIMEOUT_MILLIS);
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  /** Whether a plain HTTP GET of {@code path} answers 200. */
  public static boolean answersOk(int port, String path) {
    return answersOk(URI.create("http://" + HOST + ":" + port + path), null, Map.of());
  }

  static boolean answersOk(URI uri, @Nullable SSLContext tls, Map<String, String> headers) {
    try {
      var connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
      try {
        if (tls != null && connection instanceof HttpsURLConnection secure) {
          secure.setSSLSocketFactory(tls.getSocketFactory());
        }
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        headers.forEach(connection::setRequestProperty);
        return connection.getResponseCode() == HttpURLConnection.HTTP_OK;
      } finally {
        connection.disconnect();
      }
    } catch (IOException e) {
      return false;
    }
  }

  private static boolean claim(int port) {
    try {
      return CLAIMS.add(new DatagramSocket(port, InetAddress.getLoopbackAddress()));
    } catch (IOException e) {
      return false;
    }
  }

  private static boolean canBind(int port) {
    try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      return socket.isBound();
    } catch (IOException e) {
      return false;
    }
  }
}
