package io.gpuusher.events.lease;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.fabric8.kubernetes.api.model.coordination.v1.Lease;
import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import io.gpuusher.events.outbox.Checkpoint;
import io.gpuusher.events.outbox.UnwatchedSpan;
import io.gpuusher.events.outbox.WatchMark;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class LeaseCodecTest {
  private static final String FORMAT_1 = writtenBy("0.1.0");
  private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
  private static final LeaseState STATE =
      new LeaseState(
          "7",
          "usher-0_a",
          Duration.ofSeconds(10),
          new Checkpoint(
              new WatchMark(420, 17, -1, 42, NOON), List.of(new UnwatchedSpan(100, 150, 200)), ""),
          NOON.plusSeconds(5),
          "usher-1_b");

  @Test
  void readsAndWritesTheReleasedFormat() {
    assertThat(LeaseCodec.decode(lease("uid-1", FORMAT_1))).isEqualTo(STATE);
    assertThat(LeaseCodec.encode(STATE, lease("uid-1", "{}"), NOON).getMetadata().getAnnotations())
        .containsEntry(LeaseCodec.ANNOTATION, FORMAT_1);
  }

  @Test
  void readsAndWritesTheTopicIdThatRelease020Added() {
    String annotation = writtenBy("0.2.0");

    LeaseState state = LeaseCodec.decode(lease("uid-1", annotation));

    assertThat(state)
        .isEqualTo(
            new LeaseState(
                STATE.version(),
                STATE.holder(),
                STATE.duration(),
                STATE.checkpoint().inTopic("topic-1"),
                STATE.offer(),
                STATE.wantedBy()));
    assertThat(LeaseCodec.encode(state, lease("uid-1", "{}"), NOON).getMetadata().getAnnotations())
        .containsEntry(LeaseCodec.ANNOTATION, annotation);
  }

  static Stream<Arguments> untrusted() {
    return Stream.of(
        argumentSet("restored from a backup", "uid-2", FORMAT_1),
        argumentSet("a later format", "uid-1", FORMAT_1.replace("\"format\":1", "\"format\":2")),
        argumentSet("cut short", "uid-1", FORMAT_1.substring(0, 60)),
        argumentSet("a position in words", "uid-1", FORMAT_1.replace("420", "\"many\"")),
        argumentSet("a bad time", "uid-1", FORMAT_1.replace("12:00:00Z", "noon")),
        argumentSet("empty", "uid-1", ""));
  }

  @ParameterizedTest
  @MethodSource("untrusted")
  void aCheckpointInDoubtProvesNothing(String uid, String annotation) {
    assertThat(LeaseCodec.decode(lease(uid, annotation)))
        .isEqualTo(
            new LeaseState("7", "usher-0_a", Duration.ofSeconds(10), Checkpoint.NONE, null, ""));
  }

  /** Returns the annotation that a released jar wrote. Two releases meet in every upgrade. */
  private static String writtenBy(String release) {
    try (InputStream in =
        LeaseCodecTest.class.getResourceAsStream("/released/" + release + "/checkpoint.json")) {
      return new String(in.readAllBytes(), UTF_8).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Lease lease(String uid, String annotation) {
    return new LeaseBuilder()
        .withNewMetadata()
        .withUid(uid)
        .withResourceVersion("7")
        .addToAnnotations(LeaseCodec.ANNOTATION, annotation)
        .endMetadata()
        .withNewSpec()
        .withHolderIdentity("usher-0_a")
        .withLeaseDurationSeconds(10)
        .endSpec()
        .build();
  }
}
