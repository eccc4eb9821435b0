package io.gpuusher.controllers.certificate;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RenewalTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");
  private static final List<String> HOSTS = List.of("usher.test", "127.0.0.1", "fd00::1");
  private static final Map<String, String> FIRST =
      Renewal.secret(Map.of(), Purpose.SERVER, HOSTS, START);
  private static final Map<String, String> OTHER =
      Renewal.secret(Map.of(), Purpose.SERVER, HOSTS, START);

  @ParameterizedTest
  @CsvSource({"0, nothing", "334, nothing", "335, certificate", "400, certificate", "3620, CA"})
  void renewsAMonthBeforeTheEnd(int day, String renewed) {
    Instant now = START.plus(Duration.ofDays(day));

    Map<String, String> next = Renewal.secret(FIRST, Purpose.SERVER, HOSTS, now);

    assertThat(change(next)).isEqualTo(renewed);
    assertThat(Renewal.secret(next, Purpose.SERVER, HOSTS, now))
        .as("the next look")
        .isEqualTo(next);
  }

  @Test
  void aCertificateEndsWithItsCaAtTheLatestAndAClientsLastsThatLong() {
    Instant end = START.plus(Duration.ofDays(3650));

    assertThat(
            pair(Renewal.secret(FIRST, Purpose.SERVER, HOSTS, end.minus(Duration.ofDays(100))))
                .end())
        .isEqualTo(end);
    assertThat(pair(Renewal.secret(Map.of(), Purpose.CLIENT, List.of(), START)).end())
        .isEqualTo(end);
  }

  @ParameterizedTest
  @CsvSource({
    "tls.crt, garbage, certificate",
    "tls.crt, another's, certificate",
    "tls.key, garbage, certificate",
    "tls.key, half, certificate",
    "tls.key, another's, certificate",
    "ca.crt, half, CA",
    "ca.crt, another's, CA",
    "ca.key, garbage, nothing"
  })
  void repairsWhatCannotServe(String key, String damage, String renewed) {
    Map<String, String> stored = new HashMap<>(FIRST);
    stored.put(
        key,
        switch (damage) {
          case "another's" -> OTHER.get(key);
          case "half" -> FIRST.get(key).substring(0, 100);
          default -> damage;
        });

    Map<String, String> next = Renewal.secret(stored, Purpose.SERVER, HOSTS, START);

    assertThat(change(next)).isEqualTo(renewed);
    assertThat(pair(next).isSignedBy(Pem.certificates(next.get(Renewal.CA)).get(0))).isTrue();
  }

  @Test
  void replicasThatWantDifferentNamesSettleOnBoth() {
    Map<String, String> next = Renewal.secret(FIRST, Purpose.SERVER, List.of("new.test"), START);

    assertThat(change(next)).isEqualTo("certificate");
    assertThat(Renewal.secret(next, Purpose.SERVER, HOSTS, START)).isEqualTo(next);
    assertThat(Renewal.secret(next, Purpose.SERVER, List.of("new.test"), START)).isEqualTo(next);
  }

  @Test
  void theEarlierCaIsTrustedForAnHour() {
    String ours = FIRST.get(Renewal.CA);
    String earlier = OTHER.get(Renewal.CA);
    List<String> stored = List.of("", earlier, ours + earlier, "garbage");

    assertThat(Renewal.bundle(ours, stored, START.plusSeconds(3599))).isEqualTo(ours + earlier);
    assertThat(Renewal.bundle(ours, stored, START.plusSeconds(3600))).isEqualTo(ours);
  }

  private static Credential pair(Map<String, String> secret) {
    return Credential.parse(secret.get(Renewal.CERTIFICATE), secret.get(Renewal.KEY)).orElseThrow();
  }

  private static String change(Map<String, String> next) {
    if (!next.get(Renewal.CA).equals(FIRST.get(Renewal.CA))) {
      return "CA";
    }
    return next.get(Renewal.CERTIFICATE).equals(FIRST.get(Renewal.CERTIFICATE))
        ? "nothing"
        : "certificate";
  }
}
