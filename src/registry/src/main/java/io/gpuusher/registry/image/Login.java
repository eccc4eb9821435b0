package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.Optional;

/** A user and a password, or an identity token. */
final class Login {
  /** In a credential helper's answer, this user marks the secret as an identity token. */
  static final String TOKEN_USER = "<token>";

  private final String user;
  private final String secret;

  Login(String user, String secret) {
    this.user = user;
    this.secret = secret;
  }

  /** The {@code Authorization} header. */
  Optional<String> basic() {
    return identityToken().isPresent()
        ? Optional.empty()
        : Optional.of(
            "Basic " + Base64.getEncoder().encodeToString((user + ":" + secret).getBytes(UTF_8)));
  }

  /** An OAuth refresh token, such as {@code az acr login} stores. */
  Optional<String> identityToken() {
    return user.equals(TOKEN_USER) ? Optional.of(secret) : Optional.empty();
  }
}
