package io.gpuusher.e2e.bench;

import io.gpuusher.app.cli.Logs;
import io.gpuusher.format.json.Json;
import io.gpuusher.sandbox.Loopback;
import io.vertx.core.DeploymentOptions;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerOptions;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.PemKeyCertOptions;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.node.ObjectNode;

/**
 * The baseline of the latency and admission benchmarks: a Vert.x extender and webhook that read the
 * request and change nothing. Filter returns the names it was given, prioritize no scores, and the
 * webhook no patch.
 */
public final class Floor {
  private Floor() {}

  /**
   * Starts both servers. The arguments are the extender's port, the webhook's port, and the
   * webhook's certificate and key files.
   */
  public static void main(String[] arguments) {
    Logs.start();
    Vertx vertx = Vertx.vertx();
    vertx
        .createHttpServer()
        .requestHandler(
            request ->
                answer(
                    request, "/filter".equals(request.path()) ? Floor::filter : Floor::prioritize))
        .listen(Integer.parseInt(arguments[0]), Loopback.HOST)
        .await();
    HttpServerOptions tls =
        new HttpServerOptions()
            .setSsl(true)
            .setKeyCertOptions(
                new PemKeyCertOptions().setCertPath(arguments[2]).setKeyPath(arguments[3]));
    vertx
        .deployVerticle(
            () ->
                context ->
                    vertx
                        .createHttpServer(tls)
                        .requestHandler(request -> answer(request, Floor::admit))
                        .listen(Integer.parseInt(arguments[1]), Loopback.HOST),
            new DeploymentOptions().setInstances(Runtime.getRuntime().availableProcessors()))
        .await();
  }

  private static void answer(HttpServerRequest request, UnaryOperator<byte[]> reply) {
    request
        .body()
        .onSuccess(
            body ->
                request
                    .response()
                    .putHeader("Content-Type", "application/json")
                    .end(Buffer.buffer(reply.apply(body.getBytes()))));
  }

  static byte[] filter(byte[] request) {
    ByteArrayOutputStream reply = new ByteArrayOutputStream(request.length);
    try (JsonGenerator out = Json.MAPPER.createGenerator(reply)) {
      out.writeStartObject().writeArrayPropertyStart("NodeNames");
      nodeNames(request).forEach(out::writeString);
      out.writeEndArray().writeEndObject();
    }
    return reply.toByteArray();
  }

  static byte[] prioritize(byte[] request) {
    nodeNames(request);
    return new byte[] {'[', ']'};
  }

  static byte[] admit(byte[] request) {
    ObjectNode reply =
        Json.object().put("apiVersion", "admission.k8s.io/v1").put("kind", "AdmissionReview");
    reply
        .putObject("response")
        .put("allowed", true)
        .set("uid", Json.MAPPER.readTree(request).at("/request/uid"));
    return Bulk.bytes(reply);
  }

  private static List<String> nodeNames(byte[] request) {
    List<String> names = new ArrayList<>();
    try (JsonParser in = Json.MAPPER.createParser(request)) {
      in.nextToken();
      for (String key = in.nextName(); key != null; key = in.nextName()) {
        if (in.nextToken() == JsonToken.START_ARRAY && key.equals("NodeNames")) {
          while (in.nextToken() == JsonToken.VALUE_STRING) {
            names.add(in.getString());
          }
        } else {
          in.skipChildren();
        }
      }
    }
    return names;
  }
}
