package io.gpuusher.events;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Keeps the latest events in memory for the console. This class is thread-safe. */
public final class RecentEvents {
  private static final int CAPACITY = 200;

  private final Deque<String> events = new ArrayDeque<>();

  public synchronized void add(String json) {
    if (events.size() == CAPACITY) {
      events.removeLast();
    }
    events.addFirst(json);
  }

  /** Returns the events, each as the JSON text of a CloudEvent. */
  public synchronized List<String> newestFirst() {
    return List.copyOf(events);
  }
}
