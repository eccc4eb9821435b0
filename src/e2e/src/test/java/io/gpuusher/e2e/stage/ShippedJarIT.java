package io.gpuusher.e2e.stage;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.sandbox.CertifiedKey;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.ControlPlane;
import io.gpuusher.sandbox.Loopback;
import io.gpuusher.sandbox.Sandbox;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.util.io.pem.PemObject;
import org.bouncycastle.util.io.pem.PemWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tests what the shipped jar holds, and how it starts without a scheduler or a broker. */
class ShippedJarIT {
  private static final Pattern METRIC = Pattern.compile("`(usher_[a-z_]+)");
  private static final Pattern NATIVE_CODE = Pattern.compile("\\.(so|dylib|dll)$");

  @Test
  void holdsNothingOfTheSandboxOrTheTests() throws IOException {
    try (ZipFile jar = new ZipFile(Usher.jar().toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName))
          .contains("io/gpuusher/app/Main.class")
          .noneMatch(
              Pattern.compile(
                      "^(io/gpuusher/(sandbox|e2e)|kafka/server|org/apache/logging|org/testcontainers)/")
                  .asPredicate());
    }
  }

  @Test
  void takesAtMostSixtyMegabytes() throws IOException {
    assertThat(Files.size(Usher.jar())).isLessThanOrEqualTo(60_000_000);
  }

  /** The tests run on one platform, and would not notice a filter that drops another's code. */
  @Test
  void holdsTheNativeCodeOfEachSupportedPlatform() throws IOException {
    try (ZipFile jar = new ZipFile(Usher.jar().toFile())) {
      assertThat(jar.stream().map(ZipEntry::getName).filter(NATIVE_CODE.asPredicate()))
          .map(name -> name.substring(0, name.lastIndexOf('/')))
          .containsExactlyInAnyOrder(
              "org/sqlite/native/Linux/x86_64",
              "org/sqlite/native/Linux/aarch64",
              "org/sqlite/native/Linux-Musl/x86_64",
              "org/sqlite/native/Linux-Musl/aarch64",
              "org/sqlite/native/Mac/x86_64",
              "org/sqlite/native/Mac/aarch64",
              "org/xerial/snappy/native/Linux/x86_64",
              "org/xerial/snappy/native/Linux/aarch64",
              "org/xerial/snappy/native/Mac/x86_64",
              "org/xerial/snappy/native/Mac/aarch64",
              "org/xerial/snappy/native/Windows/x86_64",
              "net/jpountz/util/linux/amd64",
              "net/jpountz/util/linux/aarch64",
              "net/jpountz/util/darwin/x86_64",
              "net/jpountz/util/darwin/aarch64",
              "net/jpountz/util/windows/amd64",
              // zstd keeps its libraries at the root of the jar.
              "linux/amd64",
              "linux/aarch64",
              "darwin/x86_64",
              "darwin/aarch64",
              "win/amd64");
    }
  }

  @Test
  void theManualHasEveryMetricAndNoOther(@TempDir Path folder) throws IOException {
    Path logins = Files.writeString(folder.resolve("config.json"), "{\"auths\": {}}");
    try (Sandbox sandbox = new Sandbox()) {
      String nobody = Loopback.HOST + ":" + Loopback.freePort();
      Stage stage =
          new Stage(
              sandbox,
              "{images: {inspect: true, registries: ['%1$s'], credentialsFile: '%2$s'}, events: {kafka: {bootstrap.servers: '%1$s'}}}"
                  .formatted(nobody, logins));
      // Some metrics have a series for each model or namespace.
      stage.api().create(Api.NODES, NodeJson.t4("t4", 1).json());
      stage.submit(PodJson.of("held", 1).spec("nodeName: t4"));
      Usher usher = stage.usher().start();

      Stream<String> served =
          usher
              .get("ops", "/metrics")
              .body()
              .lines()
              .filter(line -> line.startsWith("# TYPE usher_"))
              .map(line -> line.split(" ", -1)[2])
              .filter(name -> !name.endsWith("_max"));

      String page =
          Files.readString(
              Path.of(System.getProperty("usher.root"), "docs", "reference/metrics.md"));
      assertThat(METRIC.matcher(page).results().map(name -> name.group(1)).distinct())
          .containsExactlyInAnyOrderElementsOf(served.toList());
    }
  }

  @Test
  void aKeyOfAnotherCertificateStopsItAtTheStartWithOneMessage() throws IOException {
    try (Sandbox sandbox = new Sandbox()) {
      Usher usher =
          new Usher(
              sandbox,
              kubeconfig(sandbox),
              "webhook: {keyFile: " + sandbox.authority().server().keyFile() + "}");

      Command.Result result =
          usher
              .command("serve", "--config", usher.configFile())
              .in(sandbox.newFolder("elsewhere"))
              .run(Duration.ofMinutes(1));

      assertThat(result.exitCode()).isEqualTo(2);
      assertThat(result.err().lines())
          .singleElement()
          .asString()
          .startsWith("usher: ")
          .endsWith("the key belongs to another certificate");
    }
  }

  /** The jar has no provider of cryptography but the JDK's, and k3s writes such a kubeconfig. */
  @Test
  void signsInWithAClientCertificateWhoseKeyIsInSec1Form(@TempDir Path folder) throws IOException {
    try (Sandbox sandbox = new Sandbox()) {
      Path authority = sandbox.authority().certFile();
      ControlPlane plane = sandbox.startControlPlane("--client-ca-file=" + authority);
      CertifiedKey client = sandbox.authority().client("k3s-user");
      Path key = Files.writeString(folder.resolve("client.key"), inSec1Form(client.keyPem()));
      Path kubeconfig =
          Files.writeString(
              folder.resolve("kubeconfig"),
              """
              current-context: c
              contexts: [{name: c, context: {cluster: c, user: u}}]
              clusters: [{name: c, cluster: {server: "%s", certificate-authority: "%s"}}]
              users: [{name: u, user: {client-certificate: "%s", client-key: "%s"}}]
              """
                  .formatted(plane.url(), authority, client.certFile(), key));

      Command.Result result =
          ShippedJar.command()
              .with("doctor", "--no-lookups")
              .env("KUBECONFIG", kubeconfig)
              .run(Duration.ofMinutes(1));

      // The user has no rights, and the API server's refusal shows whom it has recognised.
      assertThat(result.err()).contains("User \"k3s-user\" cannot list");
    }
  }

  private static String inSec1Form(String pkcs8) throws IOException {
    var info = (PrivateKeyInfo) new PEMParser(new StringReader(pkcs8)).readObject();
    BigInteger secret = ECPrivateKey.getInstance(info.parsePrivateKey()).getKey();
    var key = new ECPrivateKey(256, secret, info.getPrivateKeyAlgorithm().getParameters());
    var text = new StringWriter();
    try (var writer = new PemWriter(text)) {
      writer.writeObject(new PemObject("EC PRIVATE KEY", key.getEncoded()));
    }
    return text.toString();
  }

  private static Path kubeconfig(Sandbox sandbox) throws IOException {
    return Files.writeString(
        sandbox.newFolder("absent").resolve("kubeconfig"),
        """
        current-context: c
        contexts: [{name: c, context: {cluster: c, user: u}}]
        clusters: [{name: c, cluster: {server: "https://127.0.0.1:%d"}}]
        users: [{name: u, user: {token: t}}]
        """
            .formatted(Loopback.freePort()));
  }
}
