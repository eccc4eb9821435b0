package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** Asks a {@code docker-credential-} program, as Docker does. No message quotes its output. */
final class CredentialHelper {
  static final String PREFIX = "docker-credential-";

  /** A keychain may ask the user first. */
  private static final long TIMEOUT_SECONDS = 20;

  private static final String NOT_FOUND = "credentials not found in native keychain";

  private CredentialHelper() {}

  /** Blocks. Throws {@link LookupFailure}. */
  static Optional<Login> get(String program, String server) {
    try {
      Process process = new ProcessBuilder(program, "get").redirectError(Redirect.DISCARD).start();
      try {
        return answer(program, process, server);
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      throw failure(program, "cannot be run");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw failure(program, "was interrupted");
    }
  }

  private static Optional<Login> answer(String program, Process process, String server)
      throws IOException, InterruptedException {
    try (OutputStream in = process.getOutputStream()) {
      in.write(server.getBytes(UTF_8));
    } catch (IOException ignored) {
      // It has ended without reading, and its status says how.
    }
    if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
      throw failure(program, "gave no answer in " + TIMEOUT_SECONDS + " s");
    }
    // Not to the end: a daemon that it has started may hold the pipe open.
    InputStream out = process.getInputStream();
    String answer = new String(out.readNBytes(out.available()), UTF_8).strip();
    if (answer.equals(NOT_FOUND)) {
      return Optional.empty();
    }
    if (process.exitValue() != 0) {
      throw failure(program, "ended with status " + process.exitValue());
    }
    try {
      JsonNode login = Json.read(answer).node();
      return Optional.of(login.path("Secret").asString(""))
          .filter(secret -> !secret.isEmpty())
          .map(secret -> new Login(login.path("Username").asString(""), secret));
    } catch (BadInput e) {
      throw failure(program, "did not print JSON");
    }
  }

  private static LookupFailure failure(String program, String problem) {
    return new LookupFailure(
        LookupOutcome.DENIED, "the credential helper " + program + " " + problem);
  }
}
