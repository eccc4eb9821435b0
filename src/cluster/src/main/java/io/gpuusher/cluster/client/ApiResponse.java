package io.gpuusher.cluster.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fabric8.kubernetes.client.KubernetesClientException;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Fields;
import io.gpuusher.format.json.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The API server's answer to an {@link ApiRequest}, with any status. This class is not thread-safe.
 */
public final class ApiResponse {
  private static final Fields STATUS = Fields.of("message");

  private final int status;
  private final byte[] bytes;
  private final Fields fields;
  private @Nullable JsonNode body;

  ApiResponse(int status, byte[] bytes, Fields fields) {
    this.status = status;
    this.bytes = bytes;
    this.fields = fields;
  }

  public int status() {
    return status;
  }

  public boolean isOk() {
    return status >= 200 && status < 300;
  }

  /**
   * Returns the object that a successful request gave, or an empty object after an error.
   *
   * @throws KubernetesClientException if a successful answer is not JSON
   */
  public JsonNode body() {
    if (body == null) {
      try {
        body = isOk() && bytes.length > 0 ? Json.readStored(bytes, fields).node() : Json.object();
      } catch (BadInput e) {
        throw new KubernetesClientException("the API server's answer cannot be read", e);
      }
    }
    return body;
  }

  /** Returns an answer that is not JSON, such as a container's log. */
  public String text() {
    return new String(bytes, UTF_8);
  }

  /** Returns why the request failed, as one bounded line for a log or a terminal. */
  public String message() {
    return Text.plain(wholeMessage(), 600);
  }

  /** Returns the message of an error's Status, unchanged and of any length. */
  String wholeMessage() {
    String unexplained = "the server answered with status " + status;
    try {
      return Json.readStored(bytes, STATUS).node().path("message").asString(unexplained);
    } catch (BadInput e) {
      // A proxy in front of the API server may answer with HTML, or with nothing.
      return unexplained;
    }
  }

  /** Returns this response if it is successful, and otherwise throws with its status code. */
  public ApiResponse orThrow() {
    if (!isOk()) {
      throw new KubernetesClientException(message(), status, null);
    }
    return this;
  }
}
