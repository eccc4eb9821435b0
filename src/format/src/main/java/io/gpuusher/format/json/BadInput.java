package io.gpuusher.format.json;

/**
 * Input that cannot be used. The message names the place and the cause, and is meant for people.
 */
public final class BadInput extends RuntimeException {
  public BadInput(String message) {
    super(message, null, false, false);
  }
}
