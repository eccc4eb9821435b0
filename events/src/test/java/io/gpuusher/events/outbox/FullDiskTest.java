package io.gpuusher.events.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.events.model.GapCause;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A page limit makes SQLite fail as it does on a full disk. */
class FullDiskTest {
  private final List<GapCause> faults = new ArrayList<>();
  @TempDir private Path folder;
  private Instant now = Instant.EPOCH;
  private Storage storage;
  private Outbox outbox;

  @BeforeEach
  void open() {
    storage = new Storage(new DataDir(folder), 1L << 30, () -> now);
    outbox = new Outbox(storage, faults::add);
    outbox.open((object, reported) -> {});
    assertThat(outbox.takeInterruption()).contains(GapCause.STORE_LOST);
    outbox.append(new Batch(List.of(), Map.of("long-running", "its account"), WatchMark.NONE));
  }

  @AfterEach
  void close() {
    outbox.close();
  }

  @Test
  void aBacklogTooLargeForMemoryStaysAndRecordingGoesOnOnceHalfIsSent() throws SQLException {
    limitPages(5000);
    int stored = 0;
    while (outbox.append(batchOf(100_000))) {
      stored++;
    }

    assertThat(outbox.takeInterruption()).contains(GapCause.DISK_FULL);
    assertThat(outbox.oldest(1000, null)).hasSize(stored).hasSizeGreaterThan(170);
    assertThat(outbox.hasRoom()).isFalse();
    outbox.remove(outbox.oldest((stored + 1) / 2, null));
    assertThat(outbox.hasRoom()).isTrue();
    assertThat(outbox.append(batchOf(100_000))).isTrue();
    assertThat(faults).containsExactly(GapCause.DISK_FULL);
  }

  @Test
  void aSmallOneGoesOnInMemoryWithoutAGapAndTheFileKeepsItsAccounts() throws SQLException {
    limitPages(1);
    assertThat(outbox.append(batchOf(100))).isTrue();
    assertThat(outbox.append(batchOf(5_000_000))).isTrue();

    assertThat(outbox.takeInterruption()).isEmpty();
    assertThat(outbox.durable()).isFalse();
    assertThat(outbox.backlog().depth()).isEqualTo(2);
    assertThat(accountsAfterARestart()).containsOnlyKeys("long-running");
  }

  @Test
  void theFileIsBroughtUpToDateOnceItTakesWritesAgain() throws SQLException {
    limitPages(1);
    outbox.append(batchOf(100));
    outbox.append(batchOf(5_000_000));
    outbox.remove(outbox.oldest(1, null));
    now = now.plusSeconds(5);
    outbox.repair(() -> Stream.of(Map.entry("newer", "its account")));

    assertThat(outbox.durable()).isTrue();
    assertThat(accountsAfterARestart()).containsOnlyKeys("newer");
    assertThat(outbox.oldest(10, null)).map(OutboxRow::sequence).containsExactly(2L);
  }

  private void limitPages(int pages) throws SQLException {
    storage.tables().sql().execute("PRAGMA max_page_count = " + pages);
  }

  private Map<String, String> accountsAfterARestart() {
    outbox.close();
    outbox = new Outbox(folder, 1L << 30, () -> now, faults::add);
    Map<String, String> states = new HashMap<>();
    outbox.open(states::put);
    return states;
  }

  private static Batch batchOf(int bytes) {
    String body =
        "{\"data\":{\"filler\":\"%s\",\"more\":\"%<s\"}}".formatted("x".repeat(bytes / 2));
    var row =
        new OutboxRow(
            0,
            "key",
            body,
            false,
            false,
            Instant.EPOCH,
            WatchMark.NONE,
            new DeliveryProof(WatchedKind.PODS, 1, 0, null, null),
            false);
    return new Batch(List.of(row), Map.of(), WatchMark.NONE);
  }
}
