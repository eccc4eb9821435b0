package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.Optional;

/**
 * A registry login: a user and a password, or an identity token. This is not a record, so that
 * {@code toString} cannot leak the secret.
 */
final class Login {
  /** The user name with which a credential helper marks its secret as an identity token. */
  static final String TOKEN_USER = "<token>";

  private final String user;
  private final String secret;

  Login(String user, String secret) {
    this.user = user;
    this.secret = secret;
  }

  /**
   * Returns the {@code Authorization} header for basic authentication, or empty for an identity
   * token.
   */
  Optional<String> basic() {
    return identityToken().isPresent()
        ? Optional.empty()
        : Optional.of(
            "Basic " + Base64.getEncoder().encodeToString((user + ":" + secret).getBytes(UTF_8)));
  }

  /** Returns the secret if it is an OAuth refresh token, such as {@code az acr login} stores. */
  Optional<String> identityToken() {
    return user.equals(TOKEN_USER) ? Optional.of(secret) : Optional.empty();
  }
}
