package io.gpuusher.registry.image;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.workload.image.ImageRef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImageSettingsTest {
  @TempDir Path folder;

  private Path file(String content) throws IOException {
    return Files.writeString(folder.resolve("config.json"), content);
  }

  @ParameterizedTest
  @CsvSource({
    "docker.io, python, https://registry-1.docker.io",
    "index.docker.io, docker.io/a/b, https://registry-1.docker.io",
    "docker.io, registry-1.docker.io/a/b, https://registry-1.docker.io",
    "registry-1.docker.io, registry-1.docker.io/a/b, https://registry-1.docker.io",
    "https://NVCR.io/, nvcr.io/nvidia/pytorch, https://nvcr.io",
    "http://lab:5000, lab:5000/a, http://lab:5000",
    "'[::1]:5000', '[::1]:5000/a', 'https://[::1]:5000'",
    "lab:5000, lab:5001/a,",
    "nvcr.io, nvcr.io.example/a,"
  })
  void routesAnImageToItsListedRegistry(String listed, String image, String origin) {
    var registries = new Registries(ImageSettings.of(List.of(listed)));

    assertThat(
            registries
                .endpointFor(ImageRef.parse(image).orElseThrow())
                .map(endpoint -> endpoint.origin().toString()))
        .isEqualTo(Optional.ofNullable(origin));
  }

  @Test
  void listsEveryMistake() {
    Path absent = folder.resolve("absent");
    var settings =
        new ImageSettings(
            List.of("nvcr.io/nvidia", "quay.io"),
            Map.of("ghcr.io", "mirror", "quay.io", "ftp://mirror"),
            Optional.of(absent));

    assertThat(settings.problems())
        .containsExactly(
            "images.registries: \"nvcr.io/nvidia\" is not a registry;"
                + " write host, host:port or http://host:port",
            "images.mirrors: \"ghcr.io\" is not in images.registries",
            "images.mirrors: the mirror of \"quay.io\" is not an address; write host[:port][/path]",
            "images.credentialsFile: " + absent + " does not exist");
  }

  @ParameterizedTest
  @CsvSource({
    "docker.io, library/python, Basic aHViOjE=",
    "ghcr.io, team/app, Basic dGVhbToy",
    "ghcr.io, teammate/app, Basic YWxsOjM=",
    "ghcr.io.example, team/app,",
    "quay.io, a/b,",
    "corp.azurecr.io, a/b, Basic YW55OjQ=",
    "own.azurecr.io, a/b, Basic b3duOjU=",
    "azurecr.io, a/b,",
    "deep.corp.azurecr.io, a/b,",
    "corp.azurecr.io:5000, a/b,"
  })
  void takesTheMostSpecificLogin(String registry, String repository, String header)
      throws IOException {
    String content =
        """
        \uFEFF{"auths": {"https://index.docker.io/v1/": {"auth": "aHViOjE=\\n"},\r
          "ghcr.io/team": {"username": "team", "password": 2},\r
          "ghcr.io": {"auth": "YWxsOjM="}, "quay.io": {},
          "*.azurecr.io/a": {"auth": "YW55OjQ="}, "own.azurecr.io": {"auth": "b3duOjU="}}}
        """;
    RegistryAddress endpoint = RegistryAddress.parse(registry).orElseThrow();

    assertThat(
            Credentials.read(file(content))
                .loginFor(endpoint.name(), repository)
                .flatMap(Login::basic))
        .isEqualTo(Optional.ofNullable(header));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"auths": hunter2}                     | is not JSON at line 1
          {"credsStore": "hunter2"}              | has no "auths"
          {"auths": {"a": {"auth": "hunter2!"}}} | "auth" for a is not base64
          """)
  void namesAFaultWithoutQuotingTheFile(String content, String reason) throws IOException {
    var settings = new ImageSettings(List.of(), Map.of(), Optional.of(file(content)));

    assertThat(settings.problems())
        .singleElement()
        .asString()
        .contains(reason)
        .doesNotContain("hunter2");
  }
}
