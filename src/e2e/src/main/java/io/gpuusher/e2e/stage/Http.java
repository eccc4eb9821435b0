package io.gpuusher.e2e.stage;

import io.gpuusher.sandbox.CertifiedKey;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Shortcuts for the HTTP clients and the stand-in servers of tests. */
public final class Http {
  private Http() {}

  /** Returns the options of a Vert.x server that serves HTTPS with this certificate. */
  public static HttpServerOptions serving(CertifiedKey key) {
    return new HttpServerOptions()
        .setSsl(true)
        .setKeyCertOptions(
            new PemKeyCertOptions()
                .setCertPath(key.certFile().toString())
                .setKeyPath(key.keyFile().toString()));
  }

  /** Makes a blocking call, without checked exceptions. */
  public static HttpResponse<String> send(HttpClient client, HttpRequest request) {
    try {
      return client.send(request, HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
