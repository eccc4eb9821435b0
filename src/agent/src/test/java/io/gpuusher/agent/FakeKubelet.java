package io.gpuusher.agent;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.netty.shaded.io.netty.channel.EventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.MultiThreadIoEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollIoHandler;
import io.grpc.netty.shaded.io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.unix.DomainSocketAddress;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** The pod-resources service on a Unix socket, served by grpc-java. */
public final class FakeKubelet implements AutoCloseable {
  private static final String SERVICE = "v1.PodResourcesLister";

  private final EventLoopGroup loop =
      new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
  private final Server server;
  private volatile byte[] reply = {};

  public FakeKubelet(Path socket) throws IOException {
    var list =
        MethodDescriptor.newBuilder(new Bytes(), new Bytes())
            .setType(MethodDescriptor.MethodType.UNARY)
            .setFullMethodName(SERVICE + "/List")
            .build();
    ServerCalls.UnaryMethod<byte[], byte[]> answer =
        (request, response) -> {
          response.onNext(reply);
          response.onCompleted();
        };
    server =
        NettyServerBuilder.forAddress(new DomainSocketAddress(socket.toFile()))
            .channelType(EpollServerDomainSocketChannel.class)
            .bossEventLoopGroup(loop)
            .workerEventLoopGroup(loop)
            .withChildOption(io.grpc.netty.shaded.io.netty.channel.ChannelOption.SO_KEEPALIVE, null)
            .addService(
                ServerServiceDefinition.builder(SERVICE)
                    .addMethod(list, ServerCalls.asyncUnaryCall(answer))
                    .build())
            .build()
            .start();
  }

  /**
   * Device IDs by {@code namespace/name}. An ID with a space is a DRA driver and its device. Each
   * pod also has a sidecar, and a pinned CPU.
   */
  public void allocate(Map<String, List<String>> devicesByPod) {
    ByteString response = ByteString.EMPTY;
    for (var pod : devicesByPod.entrySet()) {
      ByteString devices = text(1, "nvidia.com/gpu");
      ByteString claim = text(2, "claim");
      for (String id : pod.getValue()) {
        String[] claimed = id.split(" ", 2);
        if (claimed.length == 2) {
          claim = claim.concat(field(4, text(2, claimed[0]).concat(text(4, claimed[1]))));
        } else {
          devices = devices.concat(text(2, id));
        }
      }
      String[] key = pod.getKey().split("/", 2);
      ByteString main =
          text(1, "main").concat(field(2, devices)).concat(text(3, "\7")).concat(field(5, claim));
      ByteString containers = field(3, text(1, "sidecar")).concat(field(3, main));
      response =
          response.concat(field(1, text(1, key[1]).concat(text(2, key[0])).concat(containers)));
    }
    reply = response.toByteArray();
  }

  private static ByteString text(int number, String value) {
    return field(number, ByteString.copyFromUtf8(value));
  }

  private static ByteString field(int number, ByteString value) {
    var field = UnknownFieldSet.Field.newBuilder().addLengthDelimited(value).build();
    return UnknownFieldSet.newBuilder().addField(number, field).build().toByteString();
  }

  @Override
  public void close() throws InterruptedException {
    server.shutdownNow().awaitTermination();
    loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).await(5, TimeUnit.SECONDS);
  }

  private static final class Bytes implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] value) {
      return new ByteArrayInputStream(value);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
