package io.gpuusher.core.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;

/**
 * Hashes texts that must be compared but not kept, such as a container's command line. The digest
 * is the first 96 bits of SHA-256.
 */
public final class Digest {
  private static final int BYTES = 12;

  private Digest() {}

  public static String of(List<String> texts) {
    try {
      MessageDigest sha = MessageDigest.getInstance("SHA-256");
      StringBuilder all = new StringBuilder(1024);
      texts.forEach(text -> all.append(text.length()).append(':').append(text));
      return HexFormat.of().formatHex(sha.digest(all.toString().getBytes(UTF_8)), 0, BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
