package io.gpuusher.e2e.images;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.e2e.stage.ShippedJar;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Registry;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.node.ObjectNode;

/**
 * The shipped commands against the real registry: once plain on loopback, and once with a private
 * authority's certificate behind a proxy. The commands themselves can resolve no name.
 */
class PrivateImagesIT {
  private static final String NAME = "registry.corp.test";
  private static final Sandbox SANDBOX = new Sandbox();
  private static TokenService tokens;
  private static Registry plain;
  private static Registry secure;
  private static LoopbackProxy proxy;

  @TempDir Path folder;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeAll
  static void start() throws IOException {
    tokens = new TokenService(SANDBOX.authority());
    var settings = new HashMap<>(tokens.registrySettings());
    settings.put(
        "REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY", SANDBOX.newFolder("blobs").toString());
    plain = SANDBOX.startRegistry(settings);
    new Pusher(plain.address(), "private/model", tokens.token("private/model", "pull", "push"))
        .image(Pusher.Format.OCI, "1", "amd64", List.of("CUDA_VERSION=12.6.3"));
    CertifiedKey key = SANDBOX.authority().server(NAME);
    settings.put("REGISTRY_HTTP_TLS_CERTIFICATE", key.certFile().toString());
    settings.put("REGISTRY_HTTP_TLS_KEY", key.keyFile().toString());
    secure = SANDBOX.startRegistry(settings);
    proxy = new LoopbackProxy(NAME + ":443", URI.create("//" + secure.address()).getPort());
  }

  @AfterAll
  static void stop() {
    proxy.close();
    tokens.close();
    SANDBOX.close();
  }

  /** As Docker Desktop stores a login: the file names the registry, and a helper has the rest. */
  @BeforeEach
  void logIn() throws IOException {
    write(
        "config.json",
        "{\"credsStore\":\"test\",\"auths\":{\"%s\":{},\"%s\":{},\"%s\":{}}}"
            .formatted(NAME, plain.address(), secure.address()));
    Path helper =
        write(
            "docker-credential-test",
            "#!/bin/sh\necho '{\"Username\":\"robot\",\"Secret\":\"pass\"}'");
    assertThat(helper.toFile().setExecutable(true)).isTrue();
    environment.put("DOCKER_CONFIG", folder.toString());
    environment.put("PATH", folder.toString());
    environment.put("HTTPS_PROXY", proxy.url());
    environment.put("NO_PROXY", "elsewhere.test");
    trust(SANDBOX.authority().certFile());
    proxy.asked.clear();
  }

  private void trust(Object caFile) throws IOException {
    write(
        "usher.yaml", "images: {registries: ['%s'], caFile: '%s'}".formatted(tokens.url(), caFile));
  }

  private Path write(String name, Object content) throws IOException {
    return Files.writeString(folder.resolve(name), content.toString());
  }

  private static ObjectNode pod(String name, String registry) {
    ObjectNode pod = PodJson.of(name, 1).image(registry + "/private/model:1").json();
    pod.withObjectProperty("metadata").put("namespace", "default");
    return pod;
  }

  private Command.Result run(Object... arguments) throws IOException {
    Path nodes = write("nodes.json", NodeJson.t4("t4", 4).json());
    Command command =
        ShippedJar.command("-Djdk.net.hosts.file=" + write("hosts", ""))
            .with(arguments)
            .with("--nodes", nodes, "--config", folder.resolve("usher.yaml"), "-o", "json");
    return new Command(command.words(), environment, folder).run(Duration.ofMinutes(1));
  }

  private Command.Result explain(String registry) throws IOException {
    return run("explain", "-f", write("pod.json", pod("p", registry)));
  }

  @Test
  void explainReadsByTheDockerLoginThroughTheProxy() throws IOException {
    Command.Result result = explain(NAME);

    assertThat(result.out()).as(result.err()).contains("12.6");
    assertThat(result.err()).contains("was read by your Docker login", "config.images.registries");
    assertThat(proxy.asked).containsOnly(NAME + ":443");
  }

  @Test
  void aRegistryOnLoopbackIsAskedDirectlyWithOrWithoutTls() throws IOException {
    String pods = pod("a", plain.address()) + "\n---\n" + pod("b", secure.address());

    Command.Result result = run("explain", "-f", write("pods.yaml", pods));

    assertThat(result.err().lines())
        .filteredOn(line -> line.contains("was read by"))
        .as(result.err())
        .hasSize(2);
    assertThat(proxy.asked).isEmpty();
  }

  @Test
  void theServicesCredentialsFileCanNameAHelper() throws IOException {
    Files.delete(folder.resolve("config.json"));
    Path secret = write("secret.json", "{\"credHelpers\":{\"%s\":\"test\"}}".formatted(NAME));
    write(
        "usher.yaml",
        "images: {registries: ['%s', %s], caFile: '%s', credentialsFile: '%s'}"
            .formatted(tokens.url(), NAME, SANDBOX.authority().certFile(), secret));

    Command.Result result = explain(NAME);

    assertThat(result.out()).as(result.err()).contains("12.6");
    assertThat(result.err()).doesNotContain("Docker login");
  }

  @Test
  void anUnknownAuthorityIsNamed() throws IOException {
    trust("");

    Command.Result result = explain(NAME);

    assertThat(result.out()).doesNotContain("12.6");
    assertThat(result.err()).contains("no known authority signed its certificate", "images.caFile");
  }

  @Test
  void noProxyIsHonoured() throws IOException {
    environment.put("NO_PROXY", ".corp.test");

    assertThat(explain(NAME).err()).contains("cannot reach " + NAME);
    assertThat(proxy.asked).isEmpty();
  }

  @Test
  void noLookupsTurnsTheLoginOff() throws IOException {
    Command.Result result = run("explain", "--no-lookups", "-f", write("pod.json", pod("p", NAME)));

    assertThat(result.orThrow()).doesNotContain("12.6");
    assertThat(proxy.asked).isEmpty();
  }

  @Test
  void doctorListsTheRegistriesThatTheServiceDoesNotRead() throws IOException {
    Command.Result result =
        run(
            "doctor",
            "--nodes",
            write("a.json", pod("a", NAME)),
            "--nodes",
            write("b.json", pod("b", "other.corp.test")));

    assertThat(Json.read(result.out()).node().path("findings"))
        .filteredOn(finding -> finding.path("code").asString().equals("RegistryNotRead"))
        .extracting(finding -> finding.path("fix").asString())
        .containsExactlyElementsOf(
            Stream.of("other.corp.test", NAME)
                .map(
                    name ->
                        "set the chart's config.images.registries: [\"%s\", \"%s\"] and, if it is private, registryCredentialsSecret: NAME, a pull Secret for %s"
                            .formatted(tokens.url(), name, name))
                .toList());
    assertThat(proxy.asked).containsOnly(NAME + ":443");
  }
}
