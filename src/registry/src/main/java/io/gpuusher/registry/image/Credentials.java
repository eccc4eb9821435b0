package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.text.Glob;
import io.gpuusher.format.yaml.TextFiles;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * The registry entries of a Docker {@code config.json}, which is also the format of a pull Secret.
 * {@link DockerLogin} and {@link ServiceLogins} choose their logins from it. No error message
 * quotes a secret.
 */
final class Credentials {
  static final Credentials NONE = new Credentials(List.of());

  private static final Pattern HELPER = Pattern.compile("[\\w.-]{1,64}");
  private static final Pattern KEY =
      Pattern.compile("(?:\\w+://)?([^/]+)(?:/v[12](?=/|$))?/*+(.*?)/?");

  /**
   * One entry of {@code auths} or {@code credHelpers}.
   *
   * @param key the key as the file spells it, which is the name under which a credential helper
   *     stores the login
   * @param registry the host and port, which may have a {@code *} within any part, as the kubelet
   *     allows
   * @param path the prefix of the repositories that the entry applies to, with a final slash; empty
   *     for all
   * @param helper the name of the credential helper that holds the login; empty for none
   */
  record Entry(String key, String registry, String path, Optional<Login> login, String helper) {
    /**
     * Returns whether the entry names a usable helper. The name becomes part of a program's name,
     * so a name with a path separator is not usable.
     */
    boolean hasHelper() {
      return HELPER.matcher(helper).matches();
    }

    boolean covers(String host) {
      String[] patterns = registry.split("[.:]", -1);
      String[] parts = host.split("[.:]", -1);
      return patterns.length == parts.length
          && registry.contains(":") == host.contains(":")
          && IntStream.range(0, parts.length)
              .allMatch(part -> new Glob(patterns[part]).matches(parts[part]));
    }
  }

  private final List<Entry> entries;

  private Credentials(List<Entry> entries) {
    this.entries = entries;
  }

  /**
   * Reads a user's Docker config. Throws {@link LookupFailure} if the file is missing or malformed.
   */
  static Credentials read(Path file) {
    JsonNode root = tree(file);
    return parse(root, root.path("credsStore").asString(""));
  }

  private static JsonNode tree(Path file) {
    try {
      return JsonMapper.shared().readTree(TextFiles.decode(Files.readAllBytes(file)));
    } catch (NoSuchFileException e) {
      throw denied(file + " does not exist");
    } catch (IOException e) {
      throw denied(file + " cannot be read (" + e.getClass().getSimpleName() + ")");
    } catch (JacksonException e) {
      var place = e.getLocation();
      throw denied(file + " is not JSON" + (place == null ? "" : " at line " + place.getLineNr()));
    }
  }

  /**
   * Reads the service's credentials file, and ignores its {@code credsStore}. That key names a
   * workstation's keychain, and is only present because the Secret was made from a user's file.
   * Throws {@link LookupFailure} if the file is missing or malformed.
   */
  static Credentials readForService(Path file) {
    JsonNode root = tree(file);
    if (!root.path("auths").isObject() && !root.path("credHelpers").isObject()) {
      throw denied("the credentials file has no \"auths\" and no \"credHelpers\"");
    }
    return parse(root, "");
  }

  private static Credentials parse(JsonNode root, String store) {
    var entries = new ArrayList<Entry>();
    for (var helper : root.path("credHelpers").properties()) {
      JsonNode inline = root.path("auths").path(helper.getKey());
      entry(helper.getKey(), inline, helper.getValue().asString("")).ifPresent(entries::add);
    }
    for (var auth : root.path("auths").properties()) {
      entry(auth.getKey(), auth.getValue(), store).ifPresent(entries::add);
    }
    return new Credentials(entries);
  }

  private static Optional<Entry> entry(String key, JsonNode inline, String helper) {
    Matcher parts = KEY.matcher(key.strip());
    if (!parts.matches()) {
      return Optional.empty();
    }
    String path = parts.group(2).isEmpty() ? "" : parts.group(2) + "/";
    return Optional.of(
        new Entry(key, RegistryAddress.nameOf(parts.group(1)), path, login(key, inline), helper));
  }

  private static Optional<Login> login(String key, JsonNode entry) {
    String token = entry.path("identitytoken").asString("");
    if (!token.isEmpty()) {
      return Optional.of(new Login(Login.TOKEN_USER, token));
    }
    String auth = entry.path("auth").asString("").replaceAll("\\s", "");
    if (!auth.isEmpty()) {
      try {
        String[] pair = new String(Base64.getDecoder().decode(auth), UTF_8).split(":", 2);
        return Optional.of(new Login(pair[0], pair.length == 2 ? pair[1] : ""));
      } catch (IllegalArgumentException e) {
        throw denied("the credentials file's \"auth\" for " + key + " is not base64");
      }
    }
    String user = entry.path("username").asString("");
    return user.isEmpty()
        ? Optional.empty()
        : Optional.of(new Login(user, entry.path("password").asString("")));
  }

  List<Entry> entries() {
    return entries;
  }

  /**
   * Returns the entries that apply to a repository, most specific first: exact host names before
   * patterns, and then longer paths before shorter.
   */
  Stream<Entry> entriesFor(String registry, String repository) {
    return entries.stream()
        .filter(entry -> entry.covers(registry) && (repository + "/").startsWith(entry.path()))
        .sorted(
            Comparator.comparing((Entry entry) -> entry.registry().contains("*"))
                .thenComparingInt(entry -> -entry.path().length()));
  }

  /**
   * Returns the most specific login that is written in the file itself, without running any helper.
   */
  Optional<Login> loginFor(String registry, String repository) {
    return entriesFor(registry, repository).flatMap(entry -> entry.login().stream()).findFirst();
  }

  private static LookupFailure denied(String message) {
    return new LookupFailure(LookupOutcome.DENIED, message);
  }
}
