package io.gpuusher.app.cli;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Configures logging as one JSON object per line on standard error. Only long-running commands log.
 */
public final class Logs {
  private Logs() {}

  public static void silence() {
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    context.reset();
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.OFF);
  }

  /**
   * Turns logging on. {@code USHER_LOG_LEVEL} sets only Usher's own level. Libraries log warnings
   * at most, because at lower levels they print their settings, which may hold secrets.
   */
  public static void start() {
    silence();
    LoggerContext context = (LoggerContext) LoggerFactory.getILoggerFactory();
    ConsoleAppender<ILoggingEvent> console = new ConsoleAppender<>();
    console.setContext(context);
    console.setTarget("System.err");
    console.setEncoder(new JsonLines());
    console.start();
    context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
    context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);
    context
        .getLogger("io.gpuusher")
        .setLevel(Level.toLevel(System.getenv("USHER_LOG_LEVEL"), Level.INFO));
    // The event stream logs Kafka's failures itself, once a minute and without secrets.
    context.getLogger("org.apache.kafka").setLevel(Level.OFF);
    // Vert.x registers its gauges once for each listener, which is harmless.
    context.getLogger("io.micrometer").setLevel(Level.ERROR);
    // The watch reports each failure in one line; the client would add a stack trace for every
    // retry.
    context.getLogger("io.fabric8.kubernetes.client.informers").setLevel(Level.ERROR);
  }
}
