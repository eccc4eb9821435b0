package io.gpuusher.e2e.images;

import io.gpuusher.sandbox.Loopback;
import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetSocket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * An HTTP proxy that demands a login, and forwards the one host name that it knows to a loopback
 * port.
 */
final class LoopbackProxy implements AutoCloseable {
  /** The targets that clients asked the proxy to connect to. */
  final List<String> asked = new CopyOnWriteArrayList<>();

  private final Vertx vertx = Vertx.vertx();
  private final int port;

  LoopbackProxy(String name, int target) {
    NetClient client = vertx.createNetClient();
    port =
        vertx
            .createHttpServer()
            .requestHandler(
                request -> {
                  asked.add(request.uri());
                  if (!"Basic bWU6cEBzcw==".equals(request.getHeader("Proxy-Authorization"))) {
                    request.response().setStatusCode(407).end();
                  } else if (!name.equals(request.uri())) {
                    request.response().setStatusCode(502).end();
                  } else {
                    client
                        .connect(target, Loopback.HOST)
                        .onSuccess(far -> request.toNetSocket().onSuccess(near -> join(near, far)));
                  }
                })
            .listen(0, Loopback.HOST)
            .await()
            .actualPort();
  }

  String url() {
    return "http://me:p%40ss@" + Loopback.HOST + ":" + port;
  }

  private static void join(NetSocket near, NetSocket far) {
    near.pipeTo(far);
    far.pipeTo(near);
  }

  @Override
  public void close() {
    vertx.close().await();
  }
}
