package io.gpuusher.http;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.HttpException;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

/**
 * Reads whole request bodies for the webhook, the extender and the console. A body over the limit
 * gets 413. All open requests also share a memory budget, beyond which a request gets 503, so that
 * a burst of large bodies cannot exhaust the heap.
 */
public final class BodyReader {
  /** The time allowed for sending a body. The API server allows a webhook no more than this. */
  private static final Duration DEADLINE = Duration.ofSeconds(30);

  private static final byte[] NOTHING = {};

  private final int limitBytes;
  private final String tooLarge;
  private final AtomicLong budgetBytes;

  public BodyReader(int limitBytes, long budgetBytes) {
    this(limitBytes, budgetBytes, "");
  }

  private BodyReader(int limitBytes, long budgetBytes, String whyThisLimit) {
    this.tooLarge = "the body is larger than " + limitBytes + " bytes" + whyThisLimit;
    this.limitBytes = limitBytes;
    this.budgetBytes = new AtomicLong(budgetBytes);
  }

  /**
   * Returns a reader whose budget is this share of the heap. The limit is lowered if the budget
   * could not hold one body of that size.
   */
  public static BodyReader withHeapShare(int limitBytes, double share) {
    long budget = (long) (share * Runtime.getRuntime().maxMemory());
    long fits = budget * 3 / 4;
    return fits < limitBytes
        ? new BodyReader((int) fits, budget, ", the most that this heap allows")
        : new BodyReader(limitBytes, budget);
  }

  /**
   * Charges memory that a request holds besides its body, such as decoded objects, until the
   * response has ended. Any thread may call this. If the budget is exceeded, it throws an exception
   * that {@link ErrorReplies#router} answers with 503.
   */
  public static void hold(RoutingContext http, long bytes) {
    if (!requireNonNull(http.<Reading>get(Reading.class.getName())).charge(bytes)) {
      throw new HttpException(503);
    }
  }

  /**
   * Returns a route handler that reads the body and then calls {@code answer}. The body counts
   * against the budget until the response has ended.
   */
  public Handler<RoutingContext> then(BiConsumer<RoutingContext, byte[]> answer) {
    return http -> new Reading(http, answer).start();
  }

  private final class Reading {
    private final RoutingContext http;
    private final BiConsumer<RoutingContext, byte[]> answer;
    private byte[] body = NOTHING;
    private int length;
    private long charged;
    private long expected = limitBytes;
    private volatile boolean over;

    Reading(RoutingContext http, BiConsumer<RoutingContext, byte[]> answer) {
      this.http = http;
      this.answer = answer;
    }

    void start() {
      long timer =
          http.vertx()
              .setTimer(
                  DEADLINE.toMillis(),
                  id -> {
                    refuse(408, "the body took more than " + DEADLINE.toSeconds() + " s");
                    http.request().connection().close();
                  });
      http.put(Reading.class.getName(), this).addEndHandler(ended -> release());
      String declared = http.request().getHeader(HttpHeaders.CONTENT_LENGTH);
      if (declared != null) {
        expected = Long.parseLong(declared);
      }
      if (expected > limitBytes) {
        refuse(413, tooLarge);
      } else if ("100-continue".equalsIgnoreCase(http.request().getHeader(HttpHeaders.EXPECT))) {
        http.response().writeContinue();
      }
      // The rest of a refused body is read and dropped. Otherwise the caller could fail while
      // writing and never see the refusal.
      http.request()
          .handler(this::append)
          .exceptionHandler(
              failure -> {
                http.vertx().cancelTimer(timer);
                release();
              })
          .endHandler(
              end -> {
                http.vertx().cancelTimer(timer);
                finish();
              })
          .resume();
    }

    private void append(Buffer chunk) {
      if (over) {
        return;
      }
      long needed = (long) length + chunk.length();
      if (needed > limitBytes) {
        refuse(413, tooLarge);
      } else if (needed <= body.length || resize(sizeFor(needed))) {
        chunk.getBytes(body, length);
        length += chunk.length();
      }
    }

    /**
     * Returns the buffer size for {@code needed} bytes. The buffer grows only with what has
     * arrived, so a large Content-Length alone takes no memory. It grows fourfold up to the
     * expected length, so the last copy needs only a quarter more than that length.
     */
    private int sizeFor(long needed) {
      long size = expected;
      while (size / 4 >= Math.max(1, needed)) {
        size /= 4;
      }
      return (int) size;
    }

    /**
     * Copies the body to an array of this size, or refuses the request if the budget cannot hold
     * both the old and the new array.
     */
    private boolean resize(int size) {
      if (!charge(size)) {
        refuse(503, ErrorReplies.BUSY);
        return false;
      }
      int before = body.length;
      body = Arrays.copyOf(body, size);
      charge(-before);
      return true;
    }

    private synchronized boolean charge(long bytes) {
      if (over) {
        return false;
      }
      charged += bytes;
      return budgetBytes.addAndGet(-bytes) >= 0;
    }

    private void finish() {
      if (over || (length < body.length && !resize(length))) {
        return;
      }
      byte[] bytes = body;
      body = NOTHING;
      try {
        answer.accept(http, bytes);
      } catch (RuntimeException e) {
        http.fail(e);
      }
    }

    private void refuse(int status, String cause) {
      release();
      ErrorReplies.send(http.response(), status, cause);
    }

    private synchronized void release() {
      over = true;
      body = NOTHING;
      budgetBytes.addAndGet(charged);
      charged = 0;
    }
  }
}
