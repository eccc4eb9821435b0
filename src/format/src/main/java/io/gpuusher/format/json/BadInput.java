package io.gpuusher.format.json;

/**
 * Signals that input from a user or a caller cannot be used. The message says where and why, and is
 * shown as it is: commands print it, and HTTP routes return it with status 400. There is no stack
 * trace, because this is not a bug.
 */
public class BadInput extends RuntimeException {
  public BadInput(String message) {
    super(message, null, false, false);
  }
}
