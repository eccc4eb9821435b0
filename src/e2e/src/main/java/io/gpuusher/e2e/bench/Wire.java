package io.gpuusher.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.stream.Stream;
import javax.net.SocketFactory;

/**
 * One kept-alive HTTP/1.1 connection to loopback. This client is minimal because its time is added
 * to both sides of a ratio, which would flatter the slower server.
 */
final class Wire implements AutoCloseable {
  private final Socket socket;
  private final InputStream in;
  private final OutputStream out;
  private final String headers;

  Wire(SocketFactory sockets, int port, String... headers) {
    this.headers = Stream.of(headers).map(header -> header + "\r\n").collect(joining());
    try {
      socket = sockets.createSocket(InetAddress.getLoopbackAddress(), port);
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(120_000);
      in = new BufferedInputStream(socket.getInputStream(), 1 << 16);
      out = new BufferedOutputStream(socket.getOutputStream(), 1 << 16);
    } catch (IOException e) {
      throw new UncheckedIOException("cannot connect to port " + port, e);
    }
  }

  byte[] post(String path, byte[] body) {
    return call("POST", path, body);
  }

  /** Returns the body of a successful answer, and throws on any other. */
  byte[] call(String method, String path, byte[] body) {
    String head =
        method
            + " "
            + path
            + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            + headers
            + "Content-Length: "
            + body.length
            + "\r\n\r\n";
    try {
      out.write(head.getBytes(UTF_8));
      out.write(body);
      out.flush();
      String status = line();
      byte[] answer = body();
      if (!status.startsWith("HTTP/1.1 2")) {
        throw new IllegalStateException(
            method + " " + path + ": " + status + ": " + new String(answer, UTF_8));
      }
      return answer;
    } catch (IOException e) {
      throw new UncheckedIOException(method + " " + path + ": " + e, e);
    }
  }

  private byte[] body() throws IOException {
    int length = -1;
    for (String header = line(); !header.isEmpty(); header = line()) {
      if (header.regionMatches(true, 0, "content-length:", 0, 15)) {
        length = Integer.parseInt(header.substring(15).strip());
      }
    }
    if (length >= 0) {
      return bytes(length);
    }
    ByteArrayOutputStream chunks = new ByteArrayOutputStream();
    do {
      length = Integer.parseInt(line(), 16);
      chunks.write(bytes(length));
      line();
    } while (length > 0);
    return chunks.toByteArray();
  }

  private byte[] bytes(int length) throws IOException {
    byte[] bytes = new byte[length];
    if (in.readNBytes(bytes, 0, length) < length) {
      throw new EOFException();
    }
    return bytes;
  }

  private String line() throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next = in.read(); next != '\n'; next = in.read()) {
      if (next < 0) {
        throw new EOFException();
      }
      line.append((char) next);
    }
    return line.toString().strip();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
