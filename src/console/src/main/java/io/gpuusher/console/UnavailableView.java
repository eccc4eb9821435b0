package io.gpuusher.console;

/**
 * Thrown by {@link Views} when a valid request cannot be answered, for example because the node
 * does not exist. {@link Console} replies with the status and the message.
 */
final class UnavailableView extends RuntimeException {
  private final int status;

  UnavailableView(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  int status() {
    return status;
  }
}
