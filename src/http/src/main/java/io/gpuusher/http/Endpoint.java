package io.gpuusher.http;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** The address and port that a {@link Listener} binds. Port 0 picks a free port. */
public record Endpoint(String address, int port) {
  public boolean isLoopback() {
    try {
      return InetAddress.getByName(address).isLoopbackAddress();
    } catch (UnknownHostException e) {
      return false;
    }
  }

  @Override
  public String toString() {
    return (address.contains(":") ? "[" + address + "]" : address) + ":" + port;
  }
}
