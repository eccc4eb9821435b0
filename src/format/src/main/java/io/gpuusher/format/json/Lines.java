package io.gpuusher.format.json;

/**
 * Implemented by the JSON objects and arrays that were read from a file, so that {@link Field} can
 * put line numbers in its errors.
 */
public interface Lines {
  /** Returns the line of an object's key or an array's index, or zero if it is unknown. */
  int lineOf(Object key);
}
