package io.gpuusher.e2e.bench;

import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.SocketAddress;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Fakes what the agent needs on a machine without a GPU: an nvidia-smi that reports one T4, and a
 * kubelet with no pods.
 */
public final class OneGpuHost {
  public static final String UUID = "GPU-00000000-0000-0000-0000-000000000001";

  private static final String SCRIPT =
      """
      #!/bin/sh
      case "$1" in
        --query-gpu=*)
          echo 'index, uuid, name, compute_cap, memory.total [MiB], driver_version, persistence_mode, ecc.errors.uncorrected.volatile.total'
          echo '0, %s, Tesla T4, 7.5, 15360 MiB, 550.54.15, Enabled, 0' ;;
        -q) echo '<nvidia_smi_log><cuda_version>12.4</cuda_version></nvidia_smi_log>' ;;
        topo) echo '  GPU0'; echo 'GPU0 X' ;;
      esac
      """
          .formatted(UUID);

  private OneGpuHost() {}

  /** Writes the fake nvidia-smi into the folder, and returns its path. */
  public static Path install(Path folder) {
    try {
      Path script = Files.writeString(folder.resolve("nvidia-smi"), SCRIPT);
      return Files.setPosixFilePermissions(script, PosixFilePermissions.fromString("rwx------"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Answers every gRPC call with an empty message. */
  static void serveKubelet(Vertx vertx, Path socket) {
    vertx
        .createHttpServer()
        .requestHandler(
            request ->
                request
                    .response()
                    .setChunked(true)
                    .putHeader("content-type", "application/grpc")
                    .putTrailer("grpc-status", "0")
                    .end(Buffer.buffer(new byte[5])))
        .listen(SocketAddress.domainSocketAddress(socket.toString()))
        .await();
  }
}
