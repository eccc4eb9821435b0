package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.registry.image.FakeRegistry.Seen;
import io.gpuusher.registry.lookup.AnswerStore;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LoginTest extends CacheFixture {
  private static final String BASIC = "Basic dXNlcjpwYXNz";

  private final FakeRegistry helper = new FakeRegistry(vertx);
  private Path file;

  @BeforeEach
  void listBothServers(@TempDir Path folder) throws IOException {
    file = folder.resolve("config.json");
    writePassword("pass");
    cache =
        cache(
            new ImageSettings(List.of(registry.url(), helper.url()), Map.of(), Optional.of(file)));
  }

  private void writePassword(String password) throws IOException {
    Files.writeString(
        file,
        """
        {"auths":{"%s":{"username":"user","password":"%s"}}}"""
            .formatted(registry.host(), password));
  }

  private void demand(String authorization, String challenge, Handler<HttpServerRequest> then) {
    registry.behave(
        request -> {
          if (authorization.equals(request.getHeader("Authorization"))) {
            then.handle(request);
          } else {
            FakeRegistry.challenge(request, challenge);
          }
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"token", "access_token"})
  void tradesTheLoginForOnePullToken(String key) {
    helper.behave(request -> request.response().end("{\"" + key + "\":\"t0\"}"));
    String challenge = "Bearer realm=\"%s/auth\",service=\"a b\",scope=\"repository:x:pull,push\"";
    demand("Bearer t0", challenge.formatted(helper.url()), registry::serve);

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(helper.seen)
        .containsExactly(
            new Seen(
                "GET", "/auth?service=a+b&scope=repository%3Aapp%3Apull", helper.host(), BASIC));
  }

  @Test
  void picksUpARotatedPassword() throws IOException {
    demand(BASIC, "Basic realm=\"r\"", registry::serve);
    writePassword("old");
    assertThat(failureOf(app)).contains("401", "images.credentialsFile");

    writePassword("pass");
    now = now.plus(AnswerStore.FAILURE_LIFE);

    assertThat(read(app)).contains(CUDA_12_4);
  }

  @Test
  void credentialsDoNotFollowARedirect() {
    helper.behave(registry::serve);
    demand(BASIC, "Basic", r -> FakeRegistry.redirect(r, helper.url() + r.path() + "?sig=a%2Fb"));

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(helper.seen).extracting(Seen::authorization).containsExactly(null, null);
    assertThat(helper.seen.get(0).uri()).endsWith("?sig=a%2Fb");
  }

  @Test
  void aStoreOfBlobsCannotAskForCredentials() {
    registry.behave(request -> FakeRegistry.redirect(request, helper.url() + "/blob"));
    helper.behave(r -> FakeRegistry.challenge(r, "Bearer realm=\"" + helper.url() + "/auth\""));

    assertThat(failureOf(app)).contains("401");
    assertThat(helper.seen).containsExactly(new Seen("GET", "/blob", helper.host(), null));
  }

  @ParameterizedTest
  @CsvSource({"http, realm", "https, realm", "http, redirect", "https, redirect"})
  void isNotSentToAnUnlistedServer(String scheme, String by) {
    var unlisted = new FakeRegistry(vertx);
    String address = scheme + "://localhost:" + unlisted.port() + "/x";
    registry.behave(
        by.equals("realm")
            ? request -> FakeRegistry.challenge(request, "Bearer realm=\"" + address + "\"")
            : request -> FakeRegistry.redirect(request, address));

    assertThat(failureOf(app)).endsWith("is not in images.registries");
    assertThat(lookups(LookupOutcome.ADDRESS_REFUSED)).isEqualTo(1);
    assertThat(unlisted.seen).isEmpty();
  }

  @Test
  void keepsTheLoginOnARedirectWithinTheRegistry() {
    demand(
        BASIC,
        "Basic",
        request -> {
          if (request.path().startsWith("/v2/app/")) {
            FakeRegistry.redirect(request, request.path().replace("/v2/app/", "/store/"));
          } else {
            registry.serve(request);
          }
        });

    assertThat(read(app)).contains(CUDA_12_4);
  }

  @Test
  void answersAnotherRegistryAfterARedirectWithoutTheFirstOnesLogin() {
    demand(
        BASIC,
        "Basic",
        r -> FakeRegistry.redirect(r, helper.url() + r.path().replace("/app/", "/moved/app/")));
    helper.behave(
        request -> {
          if (request.path().equals("/auth")) {
            request.response().end("{\"token\":\"t1\"}");
          } else if ("Bearer t1".equals(request.getHeader("Authorization"))) {
            registry.serve(request);
          } else {
            FakeRegistry.challenge(request, "Bearer realm=\"" + helper.url() + "/auth\"");
          }
        });

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(helper.seen)
        .extracting(Seen::authorization)
        .containsExactly(null, null, "Bearer t1", "Bearer t1");
    assertThat(helper.seen.get(1).uri()).isEqualTo("/auth?scope=repository%3Amoved%2Fapp%3Apull");
  }

  @Test
  void tradesAnIdentityTokenByPost() throws IOException {
    Files.writeString(
        file,
        "{\"auths\":{\"%s\":{\"auth\":\"MDAwMDo=\",\"identitytoken\":\"r&1\"}}}"
            .formatted(registry.host()));
    var form = new CompletableFuture<String>();
    helper.behave(
        request ->
            request
                .body()
                .onSuccess(
                    body -> {
                      form.complete(request.method() + " " + body);
                      request.response().end("{\"access_token\":\"t0\"}");
                    }));
    demand("Bearer t0", "Bearer realm=\"" + helper.url() + "/auth\",service=r", registry::serve);

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(form)
        .isCompletedWithValue(
            "POST service=r&scope=repository%3Aapp%3Apull&client_id=gpu-usher"
                + "&grant_type=refresh_token&refresh_token=r%261");
  }
}
