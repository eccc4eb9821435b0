package io.gpuusher.cluster.informer;

import io.gpuusher.format.json.Field;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The identity of each object that a sink has received, by which lists and watch events become
 * changes. It belongs to its informer's thread.
 */
final class KnownObjects {
  private static final Logger LOG = LoggerFactory.getLogger(KnownObjects.class);

  private record Identity(String uid, String resourceVersion) {
    static Identity of(Field object) {
      Field metadata = object.get("metadata");
      return new Identity(metadata.get("uid").text(), metadata.get("resourceVersion").text());
    }
  }

  private final Map<String, Identity> identities = new HashMap<>();
  private final ResourceClient source;
  private final ResourceInformer.Sink sink;
  private volatile long lastArrival = System.nanoTime();

  KnownObjects(ResourceClient source, ResourceInformer.Sink sink) {
    this.source = source;
    this.sink = sink;
  }

  /** Tells the sink how a new list differs, and returns the list's version. */
  String list() throws IOException {
    Set<String> unseen = new HashSet<>(identities.keySet());
    String version =
        source.list(
            object -> {
              unseen.remove(ResourceInformer.keyOf(object));
              put(object);
            });
    unseen.forEach(key -> remove(key, null));
    return version;
  }

  /** When an object last arrived, by {@link System#nanoTime}. For any thread. */
  long lastArrival() {
    return lastArrival;
  }

  void removeAll() {
    List.copyOf(identities.keySet()).forEach(key -> remove(key, null));
  }

  void apply(ResourceClient.Change change) {
    switch (change.type()) {
      case "ADDED", "MODIFIED" -> put(change.object());
      case "DELETED" -> remove(ResourceInformer.keyOf(change.object()), change.object());
      default -> {}
    }
  }

  /** Whether the API server has exactly these objects at the version. */
  boolean existedAt(String version) throws IOException {
    Set<String> unseen = new HashSet<>(identities.keySet());
    var differs = new AtomicBoolean();
    source.listAt(
        version,
        object -> {
          String key = ResourceInformer.keyOf(object);
          unseen.remove(key);
          differs.compareAndSet(false, !Identity.of(object).equals(identities.get(key)));
        });
    return unseen.isEmpty() && !differs.get();
  }

  private void put(Field object) {
    String key = ResourceInformer.keyOf(object);
    Identity identity = Identity.of(object);
    Identity before = identities.get(key);
    if (before != null && !before.uid().equals(identity.uid())) {
      remove(key, null);
    }
    if (!identity.equals(before)) {
      lastArrival = System.nanoTime();
      identities.put(key, identity);
      deliver(key, () -> sink.put(object));
    }
  }

  private void remove(String key, @Nullable Field last) {
    Identity gone = identities.remove(key);

    if (gone != null && !deliver(key, () -> sink.remove(key, gone.uid(), last))) {
      deliver(key, () -> sink.remove(key, gone.uid(), null));
    }
  }

  /** One object that we cannot read must not stop the watch of all others. */
  private boolean deliver(String key, Runnable change) {
    try {
      change.run();
      return true;
    } catch (RuntimeException | StackOverflowError e) {
      LOG.atError()
          .addKeyValue("resource", source.name())
          .addKeyValue("object", key)
          .setCause(e)
          .log("skipped an object that could not be read");
      return false;
    }
  }
}
