package io.gpuusher.registry.lookup;

import io.vertx.core.MultiMap;
import io.vertx.core.buffer.Buffer;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A response that {@link GuardedHttp} has received.
 *
 * @param uri the address that answered, after any redirects
 */
public record HttpReply(Origin from, URI uri, int status, MultiMap headers, Buffer body) {
  private static final Duration USUAL_PAUSE = Duration.ofSeconds(60);
  private static final long LONGEST_PAUSE_SECONDS = 600;

  /**
   * Finds the seconds until the quota resets in Hugging Face's header {@code RateLimit:
   * "api";r=0;t=120}.
   */
  private static final Pattern RESET = Pattern.compile(";\\s*t=(\\d{1,9})\\b");

  public Optional<String> header(String name) {
    return Optional.ofNullable(headers.get(name));
  }

  Optional<String> redirect() {
    return Set.of(301, 302, 303, 307, 308).contains(status) ? header("Location") : Optional.empty();
  }

  /**
   * Returns this reply if its status is 200, and otherwise throws the matching {@link
   * LookupFailure}. Registries and hubs answer 401 both for private and for missing things, so that
   * message names both causes.
   *
   * @param noun what was requested, such as "image"
   * @param login the credentials that the message suggests
   */
  public HttpReply require(String noun, String login) {
    String answer = from.authority() + " answered " + status;
    return switch (status) {
      case 200 -> this;
      case 401, 403 ->
          throw new LookupFailure(
              LookupOutcome.DENIED, answer + ": no such " + noun + ", or it needs " + login);
      case 404 -> throw new LookupFailure(LookupOutcome.NOT_FOUND, answer + ": no such " + noun);
      case 429 ->
          throw new LookupFailure(
              LookupOutcome.RATE_LIMITED, answer + ": too many requests", pause());
      default -> throw new LookupFailure(LookupOutcome.UNREACHABLE, answer);
    };
  }

  private Duration pause() {
    return header("Retry-After")
        .filter(text -> text.matches("\\d{1,9}"))
        .or(
            () ->
                header("RateLimit").map(RESET::matcher).filter(Matcher::find).map(t -> t.group(1)))
        .map(text -> Duration.ofSeconds(Math.min(Long.parseLong(text), LONGEST_PAUSE_SECONDS)))
        .orElse(USUAL_PAUSE);
  }
}
