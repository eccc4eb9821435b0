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

/**
 * Gets a registry login from a {@code docker-credential-*} program, by Docker's credential helper
 * protocol. The program's output can hold a secret, so no error message quotes it.
 */
final class CredentialHelper {
  static final String PREFIX = "docker-credential-";

  /** The timeout is long because a desktop keychain may first ask the user for permission. */
  private static final long TIMEOUT_SECONDS = 20;

  private static final String NOT_FOUND = "credentials not found in native keychain";

  private CredentialHelper() {}

  /**
   * Runs the program and returns its login for the server, or empty if it has none. This method
   * blocks, and throws {@link LookupFailure} if the program fails.
   */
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
      // The helper exited without reading its input. Its exit status, checked below, tells why.
    }
    if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
      throw failure(program, "gave no answer in " + TIMEOUT_SECONDS + " s");
    }
    // Only the available bytes are read. A daemon that the helper started may keep the pipe open,
    // so waiting for the end of the stream could block for ever.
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
