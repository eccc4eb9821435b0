package io.gpuusher.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Where the makers of a {@link Tool} publish it. {@link Binaries} downloads from there when no
 * package manager can install the tool.
 *
 * @param member the program's path inside {@code file} when that is a tar.gz
 */
record Release(URI file, URI checksums, @Nullable String member) {
  private static final int TIMEOUT_MILLIS = 60_000;

  static Release official(Tool tool) {
    String os = System.getProperty("os.name").startsWith("Mac") ? "darwin" : "linux";
    String arch =
        System.getProperty("os.arch").replace("x86_64", "amd64").replace("aarch64", "arm64");
    return official(tool, os, arch);
  }

  static Release official(Tool tool, String os, String arch) {
    String version = "v" + tool.releaseVersion;
    String platform = os + "-" + arch;
    return switch (tool) {
      case ETCD -> {
        String folder = "https://github.com/etcd-io/etcd/releases/download/" + version + "/";
        String name = "etcd-" + version + "-" + platform;
        yield at(folder + name + ".tar.gz", folder + "SHA256SUMS", name + "/etcd");
      }
      case HELM -> {
        String file = "https://get.helm.sh/helm-" + version + "-" + platform + ".tar.gz";
        yield at(file, file + ".sha256sum", platform + "/helm");
      }
      case PROMTOOL -> {
        String folder =
            "https://github.com/prometheus/prometheus/releases/download/" + version + "/";
        String name = "prometheus-" + tool.releaseVersion + "." + platform;
        yield at(folder + name + ".tar.gz", folder + "sha256sums.txt", name + "/promtool");
      }
      case REGISTRY -> {
        String file =
            "https://github.com/distribution/distribution/releases/download/%s/registry_%s_%s_%s.tar.gz"
                .formatted(version, tool.releaseVersion, os, arch);
        yield at(file, file + ".sha256", "registry");
      }
      case KUBE_APISERVER, KUBE_SCHEDULER, KUBE_CONTROLLER_MANAGER, KUBELET, KUBECTL -> {
        String file =
            String.join("/", "https://dl.k8s.io/release", version, "bin", os, arch, tool.program);
        yield at(file, file + ".sha256", null);
      }
    };
  }

  static Release at(String file, String checksums, @Nullable String member) {
    return new Release(URI.create(file), URI.create(checksums), member);
  }

  /**
   * Downloads the program and verifies its checksum. The target file appears complete and verified,
   * or not at all.
   */
  void installAs(Path target) {
    Path work = Disk.freshDirectory(requireNonNull(target.getParent()), "download");
    try {
      String published = publishedChecksum();
      Path download = work.resolve("download");
      String actual = download(download);
      if (!actual.equalsIgnoreCase(published)) {
        throw new SandboxException(
            file + " has SHA-256 " + actual + ", not the published " + published);
      }
      Path program = member == null ? download : extract(download, member, work.resolve("program"));
      Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwxr-xr-x"));
      Files.move(program, target, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException | NoSuchAlgorithmException e) {
      throw new SandboxException("cannot download " + file, e);
    } finally {
      Disk.deleteTree(work);
    }
  }

  /** Reads a bare digest, or this file's line in the output of sha256sum. */
  private String publishedChecksum() throws IOException {
    String name = file.getPath().substring(file.getPath().lastIndexOf('/') + 1);
    Pattern line =
        Pattern.compile("(?m)^(\\p{XDigit}{64})(?: [ *]?" + Pattern.quote(name) + ")?\\s*$");
    try (InputStream in = open(checksums)) {
      Matcher found = line.matcher(new String(in.readAllBytes(), UTF_8));
      if (!found.find()) {
        throw new SandboxException(checksums + " has no checksum for " + name);
      }
      return found.group(1);
    }
  }

  private String download(Path target) throws IOException, NoSuchAlgorithmException {
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    try (InputStream in = new DigestInputStream(open(file), digest)) {
      Files.copy(in, target);
    }
    return HexFormat.of().formatHex(digest.digest());
  }

  private Path extract(Path archive, String wanted, Path target) throws IOException {
    try (InputStream in = Files.newInputStream(archive);
        var tar = new TarArchiveInputStream(new GZIPInputStream(in))) {
      for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
        if (entry.getName().equals(wanted)) {
          Files.copy(tar, target);
          return target;
        }
      }
    }
    throw new SandboxException(file + " does not contain " + wanted);
  }

  private static InputStream open(URI uri) throws IOException {
    URLConnection connection = uri.toURL().openConnection();
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    return connection.getInputStream();
  }
}
