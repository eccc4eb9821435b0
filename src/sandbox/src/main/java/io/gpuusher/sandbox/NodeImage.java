package io.gpuusher.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.bouncycastle.jcajce.provider.digest.SHA256;

/**
 * A container image for a {@link RealNode}, built from files of the host. Each image has a static
 * {@code busybox}, and its default command sleeps.
 *
 * @param files the host's files, keyed by their path in the image
 * @param path the folders that come before {@code /bin} in the image's {@code PATH}
 */
public record NodeImage(String name, Map<String, Path> files, String path) {
  /** The image that every node has. containerd also uses it as the pause image. */
  public static final String BUSYBOX = "localhost/busybox:1";

  /** Writes the image into the folder as a tar file in the format of {@code docker save}. */
  void saveIn(Path folder) throws IOException {
    Map<String, byte[]> contents = new HashMap<>();
    contents.put("/bin/busybox", Files.readAllBytes(RealNode.onPath("busybox")));
    for (Map.Entry<String, Path> file : files.entrySet()) {
      contents.put(file.getKey(), Files.readAllBytes(file.getValue()));
    }
    byte[] layer = tar(contents);
    String digest = HexFormat.of().formatHex(new SHA256.Digest().digest(layer));
    String config =
        """
        {"os": "linux", "architecture": "%s", "rootfs": {"type": "layers", "diff_ids": ["sha256:%s"]},
         "config": {"Env": ["PATH=%s:/bin"], "Cmd": ["/bin/busybox", "sleep", "1d"]}}"""
            .formatted(System.getProperty("os.arch").replace("aarch64", "arm64"), digest, path);
    String manifest =
        """
        [{"Config": "config.json", "RepoTags": ["%s"], "Layers": ["layer.tar"]}]"""
            .formatted(name);
    Files.write(
        folder.resolve(digest + ".tar"),
        tar(
            Map.of(
                "layer.tar", layer,
                "config.json", config.getBytes(UTF_8),
                "manifest.json", manifest.getBytes(UTF_8))));
  }

  private static byte[] tar(Map<String, byte[]> contents) throws IOException {
    var bytes = new ByteArrayOutputStream();
    try (var tar = new TarArchiveOutputStream(bytes)) {
      tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
      for (Map.Entry<String, byte[]> file : contents.entrySet()) {
        var entry = new TarArchiveEntry(file.getKey());
        entry.setMode(0755);
        entry.setSize(file.getValue().length);
        tar.putArchiveEntry(entry);
        tar.write(file.getValue());
        tar.closeArchiveEntry();
      }
    }
    return bytes.toByteArray();
  }
}
