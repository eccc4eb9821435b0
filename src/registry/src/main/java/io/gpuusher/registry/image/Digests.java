package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.LookupFailure;
import io.vertx.core.buffer.Buffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * Validates and computes the digests by which OCI images address their content, such as {@code
 * sha256:…}.
 */
public final class Digests {
  private static final Pattern KNOWN = Pattern.compile("sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}");

  private Digests() {}

  /**
   * Returns the digest if it is well formed, and otherwise throws {@link LookupFailure}. Digests
   * come from untrusted manifests and become parts of URLs and file paths, so each must be checked
   * first.
   */
  public static String require(String digest) {
    if (!KNOWN.matcher(digest).matches()) {
      throw LookupFailure.unreadable("the image has a digest that is neither sha256 nor sha512");
    }
    return digest;
  }

  static String of(Buffer content) {
    return "sha256:" + HexFormat.of().formatHex(hashFor("sha256:").digest(content.getBytes()));
  }

  static Buffer verify(String digest, Buffer content) {
    verify(digest, content.getBytes());
    return content;
  }

  public static byte[] verify(String digest, byte[] content) {
    MessageDigest hash = hashFor(digest);
    hash.update(content);
    if (!matches(digest, hash)) {
      throw LookupFailure.unreadable("the image has content that does not match " + digest);
    }
    return content;
  }

  /**
   * Returns whether the bytes given to {@code hash} have this digest. The call resets {@code hash}.
   */
  public static boolean matches(String digest, MessageDigest hash) {
    return digest.endsWith(":" + HexFormat.of().formatHex(hash.digest()));
  }

  public static MessageDigest hashFor(String digest) {
    try {
      return MessageDigest.getInstance(digest.startsWith("sha512:") ? "SHA-512" : "SHA-256");
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }
}
