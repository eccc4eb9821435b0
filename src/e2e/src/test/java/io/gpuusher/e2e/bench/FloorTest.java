package io.gpuusher.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/**
 * Checks that the baseline server really does its work, since every benchmark ratio depends on
 * that.
 */
class FloorTest {
  @Test
  void filterPassesEveryNode() {
    String call =
        "{\"Pod\": {\"NodeNames\": [\"no\"]}, \"Nodes\": null, \"NodeNames\": [\"a\", \"b\"]}";

    assertThat(Floor.filter(call.getBytes(UTF_8)))
        .asString(UTF_8)
        .isEqualTo("{\"NodeNames\":[\"a\",\"b\"]}");
  }

  @Test
  void theWebhookAnswersTheReviewThatItRead() {
    assertThat(Floor.admit("{\"request\": {\"uid\": \"7\"}}".getBytes(UTF_8)))
        .asString(UTF_8)
        .endsWith("\"response\":{\"allowed\":true,\"uid\":\"7\"}}");
  }
}
