package io.gpuusher.extender;

import io.gpuusher.core.scheduling.FilterResult;
import io.gpuusher.core.scheduling.Rejection;
import io.gpuusher.format.json.Json;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpServerResponse;
import java.io.ByteArrayOutputStream;
import java.util.IdentityHashMap;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.io.SerializedString;

/**
 * Writes the ExtenderFilterResult of a filter call. A reply with whole Node objects can be very
 * large, so it is sent in pieces, no faster than the scheduler reads them.
 */
final class FilterReply {
  private static final int PIECE_BYTES = 512 * 1024;

  private final OfferedNodes offer;
  private final FilterResult filtered;
  private final ByteArrayOutputStream piece = new ByteArrayOutputStream();
  private final JsonGenerator out = Json.MAPPER.createGenerator(piece);
  private int position;

  FilterReply(OfferedNodes offer, FilterResult filtered) {
    this.offer = offer;
    this.filtered = filtered;
    out.writeStartObject();
    if (offer.hasWholeNodes()) {
      out.writeObjectPropertyStart("Nodes").writeArrayPropertyStart("items");
    } else {
      out.writeArrayPropertyStart("NodeNames");
    }
  }

  void send(HttpServerResponse response) {
    for (; position < offer.size() && piece.size() < PIECE_BYTES; position++) {
      if (filtered.passes(position) && offer.hasWholeNodes()) {
        out.writeRawValue(offer.wholeNode(position));
      } else if (filtered.passes(position)) {
        out.writeString(offer.name(position));
      }
    }
    if (position < offer.size()) {
      if (!response.headWritten()) {
        response.setChunked(true);
      }
      response.write(take()).onSuccess(written -> send(response));
      return;
    }
    out.writeEndArray();
    if (offer.hasWholeNodes()) {
      out.writeEndObject();
    }
    writeRejections("FailedNodes", true);
    writeRejections("FailedAndUnresolvableNodes", false);
    out.writeEndObject().close();
    response.end(take());
  }

  private void writeRejections(String key, boolean awaitingEvictions) {
    var texts = new IdentityHashMap<Rejection, SerializedString>();
    out.writeObjectPropertyStart(key);
    for (int at = 0; at < offer.size(); at++) {
      Rejection rejection = filtered.rejection(at);
      if (rejection != null && rejection.awaitsEvictions() == awaitingEvictions) {
        out.writeName(offer.name(at))
            .writeString(
                texts.computeIfAbsent(rejection, it -> new SerializedString(it.schedulerText())));
      }
    }
    out.writeEndObject();
  }

  private Buffer take() {
    Buffer taken = Buffer.buffer(piece.toByteArray());
    piece.reset();
    return taken;
  }
}
