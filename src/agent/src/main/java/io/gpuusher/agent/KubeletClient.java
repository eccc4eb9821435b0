package io.gpuusher.agent;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.cluster.client.KubernetesClients;
import io.vertx.core.Context;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientOptions;
import io.vertx.core.net.SocketAddress;
import io.vertx.grpc.client.GrpcClient;
import io.vertx.grpc.client.GrpcClientOptions;
import io.vertx.grpc.client.GrpcClientRequest;
import io.vertx.grpc.common.ServiceName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;

/**
 * A gRPC client of the kubelet's pod-resources API, which says which pod holds which device. Calls
 * block, and reconnect after the kubelet restarts.
 */
final class KubeletClient {
  private static final ServiceName SERVICE = ServiceName.create("v1", "PodResourcesLister");
  private static final int TIMEOUT_SECONDS = 5;
  private static final long MAX_REPLY_BYTES = 4 << 20;

  private final Executor eventLoop;
  private final GrpcClient client;
  private final Path socket;

  KubeletClient(Vertx vertx, Path socket) {
    this.socket = socket;
    Context context = vertx.getOrCreateContext();
    this.eventLoop = task -> context.runOnContext(ignored -> task.run());
    this.client =
        GrpcClient.client(
            vertx,
            new GrpcClientOptions().setMaxMessageSize(MAX_REPLY_BYTES),
            new HttpClientOptions().setHttp2ClearTextUpgrade(false));
  }

  Set<AssignedDevice> assignedDevices() throws IOException, InterruptedException {
    // The call must start on the event loop. Started from another thread, Vert.x can read from a
    // new socket before the HTTP/2 decoder is in place. That loses the SETTINGS frame, which a gRPC
    // server sends as soon as it accepts, and the call fails.
    CompletableFuture<Buffer> reply =
        CompletableFuture.supplyAsync(this::call, eventLoop).thenCompose(Future::toCompletionStage);
    try {
      return PodResources.decode(reply.get().getBytes());
    } catch (ExecutionException e) {
      throw new IOException(socket + ": " + KubernetesClients.explain(e), e);
    }
  }

  private Future<Buffer> call() {
    return client
        .request(SocketAddress.domainSocketAddress(socket.toString()))
        .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .compose(KubeletClient::list);
  }

  private static Future<Buffer> list(GrpcClientRequest<Buffer, Buffer> request) {
    return request
        .serviceName(SERVICE)
        .methodName("List")
        .send(Buffer.buffer())
        .compose(response -> response.last())
        .map(message -> requireNonNullElse(message, Buffer.buffer()))
        .timeout(TIMEOUT_SECONDS, TimeUnit.SECONDS)
        .onFailure(cause -> request.connection().close());
  }
}
