package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DockerLoginTest extends CacheFixture {
  private static final String BASIC = "Basic dXNlcjpwYXNz";

  @TempDir Path folder;
  private List<String> listed = List.of("listed.invalid");

  @BeforeEach
  void demandALogin() {
    registry.behave(
        request -> {
          if (BASIC.equals(request.getHeader("Authorization"))) {
            registry.serve(request);
          } else {
            FakeRegistry.challenge(request, "Basic");
          }
        });
  }

  /** {@code HOST} stands for the registry. */
  private void logIn(String config) throws IOException {
    Path file =
        Files.writeString(folder.resolve("config.json"), config.replace("HOST", registry.host()));
    var login = new DockerLogin(Credentials.read(file), folder + "/helper-");
    cache = new ImageCache(vertx, ImageSettings.of(listed), login, meters, () -> now);
  }

  private void helper(String name, String script) throws IOException {
    Path file = Files.writeString(folder.resolve("helper-" + name), "#!/bin/sh\n" + script);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'auths': {'HOST': {'auth': 'dXNlcjpwYXNz'}}}",
        "{'auths': {'https://HOST/v1/': {'username': 'user', 'password': 'pass'}}}",
        "{'auths': {'HOST': {}}, 'credsStore': 'right'}",
        "{'credHelpers': {'HOST': 'right'}}",
        "{'auths': {'HOST': {}}, 'credsStore': 'absent', 'credHelpers': {'HOST': 'right'}}",
        "{'auths': {'HOST': {'auth': 'dXNlcjpwYXNz'}}, 'credsStore': 'empty'}"
      })
  void readsFromARegistryThatTheLoginNames(String config) throws IOException {
    helper("right", "echo '{\"Username\":\"user\",\"Secret\":\"pass\"}'");
    helper("empty", "echo credentials not found in native keychain; exit 1");
    logIn(config.replace('\'', '"'));

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(cache.missingSettings(app).orElseThrow())
        .startsWith("config.images.registries: [\"listed.invalid\", \"" + registry.url() + "\"]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'auths': {'other.invalid': {'auth': 'dXNlcjpwYXNz'}}, 'credsStore': 'any'}",
        "{'auths': {'HOST': {}}}",
        "{'auths': {'*.*.*.*:*': {'auth': 'dXNlcjpwYXNz'}}}",
        "{}"
      })
  void asksNoOther(String config) throws IOException {
    logIn(config.replace('\'', '"'));

    assertThat(read(app)).isEmpty();
    assertThat(registry.seen).isEmpty();
  }

  @Test
  void anEmptyListTurnsItOff() throws IOException {
    listed = List.of();
    logIn("{\"auths\": {\"HOST\": {\"auth\": \"dXNlcjpwYXNz\"}}}");

    assertThat(read(app)).isEmpty();
    assertThat(registry.seen).isEmpty();
    assertThat(cache.missingSettings(app)).isEmpty();
  }

  @Test
  void asksAHelperOnceAndTellsThatTheServiceLacksALogin() throws IOException {
    listed = List.of(registry.url());
    helper("h", "echo $1 $(cat) >> \"$0.log\"; echo '{\"Username\":\"user\",\"Secret\":\"pass\"}'");
    logIn("{\"credHelpers\": {\"HOST\": \"h\"}}");

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(read(registry.image("other:1"))).contains(CUDA_12_4);
    assertThat(folder.resolve("helper-h.log")).hasContent("get " + registry.host());
    assertThat(cache.missingSettings(app).orElseThrow()).startsWith("registryCredentialsSecret");
  }

  @Test
  void aPublicImageIsReadWhateverTheStateOfTheLogin() throws IOException {
    listed = List.of(registry.url());
    registry.behave(registry::serve);
    logIn("{\"credHelpers\": {\"HOST\": \"absent\"}}");

    assertThat(read(app)).contains(CUDA_12_4);
    assertThat(cache.missingSettings(app)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "absent, '', helper-absent cannot be run",
    "h, echo hunter2; exit 3, helper-h ended with status 3",
    "h, echo hunter2, helper-h did not print JSON",
    "../h, '', or it needs another docker login"
  })
  void namesWhatIsWrongWithAHelper(String name, String script, String reason) throws IOException {
    helper("h", script);
    logIn("{\"credHelpers\": {\"HOST\": \"" + name + "\"}}");

    assertThat(failureOf(app)).endsWith(reason).doesNotContain("hunter2");
  }

  @Test
  void findsTheFileAsDockerDoes() throws IOException {
    Files.writeString(
        Files.createDirectory(folder.resolve(".docker")).resolve("config.json"),
        "{\"auths\": {\"https://index.docker.io/v1/\": {}}, \"credsStore\": \"desktop\"}");
    String home = folder.toString();

    assertThat(DockerLogin.of(Map.of("HOME", home)).registries()).containsExactly("docker.io");
    assertThat(DockerLogin.of(Map.of("HOME", home, "DOCKER_CONFIG", home)).registries()).isEmpty();
  }
}
