package io.gpuusher.controllers.queue;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A bounded delay queue that serves namespaces in round-robin order, so that one tenant's backlog
 * cannot hold up another's work. Items beyond a namespace's limit are dropped. This class is
 * thread-safe.
 */
public final class NamespaceTurns<T> {
  private static final int MAX_OF_A_NAMESPACE = 1000;

  /** When each item is due, by namespace. The namespace to serve next comes first. */
  private final Map<String, Map<T, Instant>> due = new LinkedHashMap<>();

  public synchronized void add(String namespace, T item, Instant when) {
    Map<T, Instant> own = due.computeIfAbsent(namespace, it -> new LinkedHashMap<>());
    if (own.size() < MAX_OF_A_NAMESPACE) {
      own.merge(item, when, (a, b) -> a.isBefore(b) ? a : b);
    }
  }

  /** Removes and returns an item that is due, from the next namespace that has one. */
  public synchronized Optional<T> take(Instant now) {
    for (String namespace : List.copyOf(due.keySet())) {
      Map<T, Instant> own = requireNonNull(due.remove(namespace));
      Optional<T> item =
          own.entrySet().stream()
              .filter(it -> !it.getValue().isAfter(now))
              .map(Map.Entry::getKey)
              .findFirst();
      item.ifPresent(own::remove);
      if (!own.isEmpty()) {
        due.put(namespace, own);
      }
      if (item.isPresent()) {
        return item;
      }
    }
    return Optional.empty();
  }
}
