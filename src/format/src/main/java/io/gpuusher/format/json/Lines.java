package io.gpuusher.format.json;

/** An object or a list that knows where its entries stand in its file. */
public interface Lines {
  /** The line of an object's key or an array's index; zero when unknown. */
  int lineOf(Object key);
}
