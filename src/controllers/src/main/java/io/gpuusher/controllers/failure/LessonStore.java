package io.gpuusher.controllers.failure;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.cluster.client.KubernetesClients;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.learning.StoredLessons;
import io.gpuusher.format.json.BadInput;
import java.net.HttpURLConnection;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/**
 * Reads and updates the Lease in which the replicas share lessons, history and image inspections.
 * The failure and inspection controllers and {@code usher failures} use it.
 *
 * <p>Calls block, and throw {@link KubernetesClientException} if a request fails. A store that is
 * damaged or has a newer format causes {@link BadInput}, and is never overwritten.
 */
public record LessonStore(KubernetesClient client, String namespace) {
  private static final int ATTEMPTS = 5;

  private record Update(StoredLessons before, StoredLessons after) {}

  /**
   * Returns the stored lessons. It uses a list, as the watch does, so that the caller needs no
   * further permission.
   */
  public List<Lesson> read() {
    return client
        .leases()
        .inNamespace(namespace)
        .withField("metadata.name", LessonsJson.LEASE)
        .list()
        .getItems()
        .stream()
        .flatMap(lease -> contentOf(lease).lessons().stream())
        .toList();
  }

  /** Applies a change to the stored lessons, and returns whether they changed. */
  public boolean update(UnaryOperator<List<Lesson>> change) {
    Update done = change(it -> it.withLessons(change.apply(it.lessons())));
    return !done.after().equals(done.before());
  }

  /**
   * Applies a change, and returns what is stored afterwards. If retrying would not help, because
   * the store is unreadable or a permission is missing, it gives the cause to {@code unusable} and
   * returns empty.
   */
  public Optional<StoredLessons> changeIfUsable(
      UnaryOperator<StoredLessons> change, Consumer<String> unusable) {
    try {
      return Optional.of(change(change).after());
    } catch (BadInput e) {
      unusable.accept(String.valueOf(e.getMessage()));
    } catch (KubernetesClientException e) {
      if (e.getCode() < 400 || e.getCode() >= 500 || e.getCode() == 409 || e.getCode() == 429) {
        throw e;
      }
      unusable.accept(KubernetesClients.explain(e));
    }
    return Optional.empty();
  }

  /**
   * Reads, changes and writes the store. After a conflict with another writer, {@code change} runs
   * again on the newer content.
   */
  private Update change(UnaryOperator<StoredLessons> change) {
    for (int attempt = 1; ; attempt++) {
      try {
        return tryChange(change);
      } catch (KubernetesClientException e) {
        if (e.getCode() != HttpURLConnection.HTTP_CONFLICT || attempt == ATTEMPTS) {
          throw e;
        }
      }
    }
  }

  private Update tryChange(UnaryOperator<StoredLessons> change) {
    Lease found = client.leases().inNamespace(namespace).withName(LessonsJson.LEASE).get();
    StoredLessons before = found == null ? StoredLessons.NONE : contentOf(found);
    // Writing may cut the history down to fit. The text is read back, so that entries which can
    // never be stored do not look like a change in every round.
    String text = LessonsJson.write(change.apply(before));
    StoredLessons after = LessonsJson.read(text);
    if (after.equals(before)) {
      return new Update(before, after);
    }
    Lease lease =
        (found == null ? new LeaseBuilder() : new LeaseBuilder(found))
            .editOrNewMetadata()
            .withNamespace(namespace)
            .withName(LessonsJson.LEASE)
            .addToAnnotations(LessonsJson.ANNOTATION, text)
            .endMetadata()
            .build();
    if (found == null) {
      client.resource(lease).create();
    } else {
      client.resource(lease).update();
    }
    return new Update(before, after);
  }

  private static StoredLessons contentOf(Lease lease) {
    return LessonsJson.read(
        lease.getMetadata().getAnnotations().getOrDefault(LessonsJson.ANNOTATION, ""));
  }
}
