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
 * Remembers the UID and resource version of each object that the sink has received, so that both
 * lists and watch events can be delivered as changes. Only the informer's thread may change it.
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

  /**
   * Lists all objects, gives the sink each difference from what it had, and returns the list's
   * resource version.
   */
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

  /**
   * Returns the {@link System#nanoTime} at which an object last arrived. Any thread may call this.
   */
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

  /**
   * Returns whether the API server, asked for that resource version, lists exactly the known
   * objects.
   */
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

  /**
   * Calls the sink and returns whether it succeeded. An exception is only logged, because one
   * malformed object must not stop the watch of all others.
   */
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
