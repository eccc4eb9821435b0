package io.gpuusher.registry.image;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.gpuusher.registry.image.Credentials.Entry;
import io.gpuusher.registry.lookup.LookupFailure;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The logins of {@code images.credentialsFile}. A cloud's registry token lasts only hours, so the
 * file is read for each look-up, and a rotated Secret takes effect at once. A registry under {@code
 * credHelpers} gets its token from that helper, which renews it by the pod's workload identity.
 */
record ServiceLogins(Path file, String helperPrefix) implements Logins {
  private record Answer(Optional<Login> login, @Nullable LookupFailure failure) {}

  /**
   * A helper's answer is kept for a few seconds, so that a burst of look-ups runs it only once.
   * Each helper process counts against the container's memory limit.
   */
  private static final Cache<List<String>, Answer> RECENT =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumSize(256)
          .expireAfterWrite(Duration.ofSeconds(5))
          .build();

  @Override
  public Optional<Login> find(String registry, String repository) {
    Credentials credentials = Credentials.readForService(file);
    Optional<Login> written = credentials.loginFor(registry, repository);
    Entry entry = credentials.entriesFor(registry, repository).findFirst().orElse(null);
    if (entry == null || !entry.hasHelper()) {
      return written;
    }
    String program = helperPrefix + entry.helper();
    String server = entry.registry().contains("*") ? registry : entry.key();
    Answer answer = RECENT.get(List.of(program, server), key -> ask(program, server));
    LookupFailure failure = answer.failure();
    if (failure != null && written.isEmpty()) {
      throw failure;
    }
    return answer.login().or(() -> written);
  }

  private static Answer ask(String program, String server) {
    try {
      return new Answer(CredentialHelper.get(program, server), null);
    } catch (LookupFailure e) {
      return new Answer(Optional.empty(), e);
    }
  }
}
