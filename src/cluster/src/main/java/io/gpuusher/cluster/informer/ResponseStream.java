package io.gpuusher.cluster.informer;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Exposes the body of an asynchronous HTTP response as a blocking stream, for one thread. A read
 * fails if the server is silent for longer than the limit.
 */
final class ResponseStream extends InputStream {
  private static final int CHUNKS_AHEAD = 32;

  private final BlockingQueue<Optional<ByteBuffer>> chunks = new LinkedBlockingQueue<>();
  private final Duration silenceLimit;
  private final HttpResponse<AsyncBody> response;
  private ByteBuffer current = ByteBuffer.allocate(0);
  private boolean ended;

  /** Sends the request, and blocks until the response's headers have arrived. */
  ResponseStream(HttpClient http, HttpRequest request, Duration silenceLimit) throws IOException {
    this.silenceLimit = silenceLimit;
    CompletableFuture<HttpResponse<AsyncBody>> asked =
        http.consumeBytes(
            request, (parts, body) -> parts.forEach(part -> chunks.add(Optional.of(part))));
    try {
      response = await(asked);
    } finally {
      asked.cancel(true);
    }
    var unused =
        response.body().done().whenComplete((done, failure) -> chunks.add(Optional.empty()));
    for (int i = 0; i < CHUNKS_AHEAD; i++) {
      response.body().consume();
    }
  }

  int status() {
    return response.code();
  }

  /** Returns a header's value, or an empty string if the response lacks it. */
  String header(String name) {
    return response.headers(name).stream().findFirst().orElse("");
  }

  /**
   * Returns the body without its compression. The API server compresses large lists, whose transfer
   * over TLS would otherwise cost more than parsing them. Unlike the JDK's decompressor, this one
   * reads the response to its end, so that the connection can be used again.
   */
  InputStream decoded() throws IOException {
    return header("Content-Encoding").equals("gzip")
        ? GzipCompressorInputStream.builder()
            .setInputStream(this)
            .setDecompressConcatenated(true)
            .get()
        : this;
  }

  @Override
  public int read() throws IOException {
    return fill() ? current.get() & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    if (!fill()) {
      return -1;
    }
    int count = Math.min(length, current.remaining());
    current.get(into, offset, count);
    return count;
  }

  /** Drops the connection, unless the body was read to its end. */
  @Override
  public void close() {
    if (!response.body().done().isDone()) {
      response.body().cancel();
    }
  }

  private boolean fill() throws IOException {
    while (!current.hasRemaining() && !ended) {
      Optional<ByteBuffer> chunk = nextChunk();
      if (chunk.isPresent()) {
        current = chunk.get();
        response.body().consume();
      } else {
        ended = true;
        await(response.body().done());
      }
    }
    return current.hasRemaining();
  }

  private Optional<ByteBuffer> nextChunk() throws IOException {
    try {
      Optional<ByteBuffer> chunk = chunks.poll(silenceLimit.toNanos(), TimeUnit.NANOSECONDS);
      return Optional.ofNullable(chunk).orElseThrow(this::silence);
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private <T extends @Nullable Object> T await(CompletableFuture<T> result) throws IOException {
    try {
      return result.get(silenceLimit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException e) {
      throw new IOException(e.getCause());
    } catch (TimeoutException e) {
      throw silence();
    } catch (InterruptedException e) {
      throw interrupted();
    }
  }

  private IOException silence() {
    return new IOException("the connection was silent for " + silenceLimit.toSeconds() + " s");
  }

  private static IOException interrupted() {
    Thread.currentThread().interrupt();
    return new InterruptedIOException();
  }
}
