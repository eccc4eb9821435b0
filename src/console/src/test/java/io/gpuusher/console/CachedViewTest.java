package io.gpuusher.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.format.json.Json;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CachedViewTest {
  private final AtomicLong nanos = new AtomicLong();
  private final AtomicInteger made = new AtomicInteger();

  @ParameterizedTest
  @CsvSource({"1, 500", "300, 3000"})
  void restsLongerAfterASlowerView(long costMillis, long restMillis) {
    var recent =
        new CachedView(
            () -> {
              nanos.addAndGet(costMillis * 1_000_000);
              return Json.array().add(made.incrementAndGet());
            },
            nanos::get);
    recent.get();

    nanos.addAndGet(restMillis * 1_000_000 - 1);
    assertThat(recent.get().body()).hasToString("[1]");
    nanos.incrementAndGet();
    assertThat(recent.get().body()).hasToString("[2]");
  }
}
