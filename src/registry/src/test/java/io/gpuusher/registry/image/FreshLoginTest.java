package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A registry whose tokens expire, as those of the clouds do. */
class FreshLoginTest extends CacheFixture {
  @TempDir Path folder;
  private Path file;
  private volatile String valid = "first";

  @BeforeEach
  void name() {
    file = folder.resolve("config.json");
  }

  @Test
  void aHelperIsAskedAgainWhenItsTokenHasExpiredButOnceInABurst() throws IOException {
    Files.writeString(file, "{\"credHelpers\": {\"*.ecr.test\": \"cloud\"}}");
    Path token = Files.writeString(folder.resolve("token"), "first");
    Path asked = folder.resolve("asked");
    Path helper =
        Files.writeString(
            folder.resolve("helper-cloud"),
            """
            #!/bin/sh
            echo "$(cat)" >> '%s'
            echo "{\\"Username\\": \\"user\\", \\"Secret\\": \\"$(cat '%s')\\"}"
            """
                .formatted(asked, token));
    assertThat(helper.toFile().setExecutable(true)).isTrue();
    var logins = new ServiceLogins(file, folder + "/helper-");

    for (String repository : List.of("a", "b", "c")) {
      assertThat(logins.find("eu.ecr.test", repository).flatMap(Login::basic))
          .contains(basic("first"));
    }
    assertThat(Files.readAllLines(asked)).containsExactly("eu.ecr.test");

    Files.writeString(token, "second");
    await()
        .atMost(Duration.ofSeconds(30))
        .untilAsserted(
            () ->
                assertThat(logins.find("eu.ecr.test", "a").flatMap(Login::basic))
                    .contains(basic("second")));
  }

  @Test
  void aMissingHelperIsNamedUnlessTheFileHasTheLoginToo() throws IOException {
    Files.writeString(
        file,
        """
        {"credsStore": "desktop", "credHelpers": {"a.test": "absent", "b.test": "absent"},
         "auths": {"a.test": {"username": "user", "password": "first"}, "c.test": {}}}""");
    var logins = new ServiceLogins(file, folder + "/helper-");

    assertThat(logins.find("a.test", "app").flatMap(Login::basic)).contains(basic("first"));
    assertThatThrownBy(() -> logins.find("b.test", "app"))
        .hasMessageEndingWith("absent cannot be run");
    assertThat(logins.find("c.test", "app")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Basic", "Bearer"})
  void aLoginCountsAsFailingFromItsExpiryUntilItIsRenewed(String scheme) throws IOException {
    demand(scheme);
    writePassword("first");
    var open = new FakeRegistry(vertx);
    var settings =
        new ImageSettings(List.of(registry.url(), open.url()), Map.of(), Optional.of(file));
    try (var checks = new LoginChecks(vertx, settings, meters)) {
      assertThat(isFailing(checks)).isFalse();

      valid = "second";
      assertThat(isFailing(checks)).isTrue();

      registry.behave(request -> FakeRegistry.answer(request, 503).end());
      assertThat(isFailing(checks)).as("while the registry is down").isTrue();

      demand(scheme);
      writePassword("second");
      assertThat(isFailing(checks)).isFalse();

      Files.delete(file);
      assertThat(isFailing(checks)).isTrue();
      assertThat(gauge(open)).isZero();
      assertThat(open.seen).isEmpty();
    }
  }

  private void demand(String scheme) {
    registry.behave(
        request -> {
          String given = request.getHeader("Authorization");
          if ("Bearer t".equals(given) || basic(valid).equals(given)) {
            request.response().end("{\"token\": \"t\"}");
          } else {
            FakeRegistry.challenge(request, scheme + " realm=\"" + registry.url() + "/auth\"");
          }
        });
  }

  private boolean isFailing(LoginChecks checks) {
    checks.checkAll().await();
    return gauge(registry) == 1;
  }

  private double gauge(FakeRegistry of) {
    return meters.get("usher.registry.login.failing").tag("registry", of.host()).gauge().value();
  }

  private void writePassword(String password) throws IOException {
    Files.writeString(
        file,
        """
        {"auths": {"%s": {"username": "user", "password": "%s"}}}"""
            .formatted(registry.host(), password));
  }

  private static String basic(String password) {
    return "Basic " + Base64.getEncoder().encodeToString(("user:" + password).getBytes(UTF_8));
  }
}
