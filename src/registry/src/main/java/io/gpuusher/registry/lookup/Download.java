package io.gpuusher.registry.lookup;

import static java.util.Objects.requireNonNull;

import io.vertx.core.http.HttpClientResponse;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Presents a Vert.x response of any size, such as an image layer, as a blocking stream. The
 * reader's pace limits how much is fetched from the server, so memory stays bounded. Never read
 * this stream on an event loop.
 */
public final class Download extends InputStream {
  private static final int CHUNKS_AHEAD = 256;
  private static final int CHUNKS_A_FETCH = 64;
  private static final long SILENCE_SECONDS = 60;

  /** The last item of the queue, after the body has ended or failed. */
  private static final byte[] END = new byte[0];

  private final BlockingQueue<byte[]> chunks = new LinkedBlockingQueue<>();
  private volatile @Nullable HttpClientResponse response;
  private volatile boolean whole;
  private ByteArrayInputStream chunk = new ByteArrayInputStream(END);
  private boolean ended;
  private long taken;

  /**
   * Attaches the response. This must be called on the event loop as soon as the headers have
   * arrived, or the first chunks would be lost.
   */
  void receive(HttpClientResponse from) {
    response = from;
    from.pause()
        .exceptionHandler(cause -> chunks.add(END))
        .endHandler(
            end -> {
              whole = true;
              chunks.add(END);
            })
        .handler(buffer -> chunks.add(buffer.getBytes()))
        .fetch(CHUNKS_AHEAD);
  }

  @Override
  public int read() throws IOException {
    return hasMore() ? chunk.read() : -1;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    return length == 0 ? 0 : hasMore() ? chunk.read(into, offset, length) : -1;
  }

  @SuppressWarnings({"ArrayEquals", "ReferenceEquality"}) // END is compared by identity.
  private boolean hasMore() throws IOException {
    while (chunk.available() == 0 && !ended) {
      byte[] next = take();
      ended = next == END;
      chunk = new ByteArrayInputStream(next);
      if (!ended && ++taken % CHUNKS_A_FETCH == 0) {
        requireNonNull(response).fetch(CHUNKS_A_FETCH);
      }
    }
    if (ended && !whole) {
      throw new EOFException();
    }
    return !ended;
  }

  private byte[] take() throws IOException {
    try {
      byte[] next = chunks.poll(SILENCE_SECONDS, TimeUnit.SECONDS);
      if (next == null) {
        throw new IOException("the server sent nothing for " + SILENCE_SECONDS + " s");
      }
      return next;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException();
    }
  }

  @Override
  public void close() {
    HttpClientResponse open = response;
    if (open != null && !whole) {
      open.request().connection().close();
    }
  }
}
