package io.gpuusher.events.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class KafkaSettingsTest {
  private static final String SECRET = "s3\"cr\\et; $1 ü";

  static Stream<Arguments> mistakes() {
    return Stream.of(
        argumentSet(
            "fewer acks", Map.of("acks", "1"), "acks: must be all, or events could be lost"),
        argumentSet(
            "no idempotence",
            Map.of("enable.idempotence", "false"),
            "enable.idempotence: must be true, or events could be lost"),
        argumentSet(
            "a serializer", Map.of("value.serializer", "x"), "value.serializer: cannot be set"),
        argumentSet(
            "no servers", Map.of("bootstrap.servers", " "), "bootstrap.servers: is required"),
        argumentSet(
            "half a login",
            Map.of("sasl.username", "u"),
            "sasl.username and sasl.password: give both"),
        argumentSet(
            "a login without SASL",
            Map.of("sasl.username", "u", "sasl.password", "p"),
            "security.protocol: must be SASL_SSL or SASL_PLAINTEXT with sasl.username"),
        argumentSet(
            "a secret in the wrong place",
            Map.of("linger.ms", "${env:SECRET}"),
            "Invalid value [hidden] for configuration linger.ms: Not a number of type LONG"));
  }

  @ParameterizedTest
  @MethodSource("mistakes")
  void namesTheMistake(Map<String, String> properties, String expected) {
    assertThat(settings(properties).problems()).containsExactly(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r\n", "\uFEFF%s\r\n"})
  void kafkaGetsThePasswordOfAFileExactly(String form, @TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("password"), form.replace("%s", SECRET));
    KafkaSettings settings =
        settings(
            Map.of(
                "security.protocol",
                "SASL_SSL",
                "sasl.mechanism",
                "SCRAM-SHA-512",
                "sasl.username",
                "usher",
                "sasl.password",
                "${file:" + file + "}"));

    assertThat(settings.problems()).isEmpty();
    assertThat(login(settings.resolve()).configurationEntries().get(0).getOptions())
        .isEqualTo(Map.of("username", "usher", "password", SECRET));
  }

  @ParameterizedTest
  @CsvSource({
    "${env:ABSENT},the environment variable ABSENT is not set",
    "${file:absent},the file absent does not exist"
  })
  void aSecretThatCannotBeReadStopsOnlyTheStream(String reference, String cause) {
    KafkaSettings settings = settings(Map.of("ssl.key.password", reference));

    assertThat(settings.problems()).isEmpty();
    assertThat(settings.resolve().problems()).containsExactly("ssl.key.password: " + cause);
  }

  @Test
  void theDefaultsAreWithinTheLimitsOfEventHubs() {
    var producer = new ProducerConfig(settings(Map.of()).resolve().forProducer());

    assertThat(producer.getLong("connections.max.idle.ms")).isLessThan(240_000);
    assertThat(producer.getLong("metadata.max.age.ms")).isLessThan(240_000);
    assertThat(producer.getInt("max.request.size")).isLessThan(1_046_528);
    assertThat(timeouts(Map.of())).allMatch(millis -> millis > 20_000);
  }

  @Test
  void oneSettingRaisesTheTimeoutOfEveryClient() {
    assertThat(timeouts(Map.of("request.timeout.ms", "60000"))).containsOnly(60_000L);
  }

  @Test
  void aUserOfMskIsToldItsIamActions() {
    String line = "software.amazon.msk.auth.iam.IAMLoginModule required;";

    assertThat(settings(Map.of("sasl.jaas.config", line)).resolve().rightsToWrite())
        .contains("WriteDataIdempotently", "DescribeTopic");
    assertThat(settings(Map.of()).resolve().rightsToWrite()).isEqualTo("grant Write on it");
  }

  private static List<Long> timeouts(Map<String, String> written) {
    ClientProperties properties = settings(written).resolve();
    var producer = new ProducerConfig(properties.forProducer());
    var admin = new AdminClientConfig(properties.forAdmin());
    return List.of(
        (long) producer.getInt("request.timeout.ms"),
        producer.getLong("max.block.ms"),
        (long) admin.getInt("request.timeout.ms"),
        (long) admin.getInt("default.api.timeout.ms"),
        (long) new ConsumerConfig(properties.forConsumer()).getInt("request.timeout.ms"),
        properties.requestTimeout().toMillis());
  }

  @Test
  void aBrokenJaasLineIsNotQuoted() {
    ClientProperties properties =
        settings(Map.of("sasl.jaas.config", "a.Module required password=hunter two;")).resolve();

    assertThatThrownBy(() -> login(properties))
        .hasMessageContaining("two")
        .extracting(properties::explain)
        .isEqualTo(
            "sasl.jaas.config cannot be parsed; sasl.username and sasl.password need no quoting");
  }

  @Test
  void theProducerIsIdempotentAndNoValueIsPrinted() {
    KafkaSettings settings = settings(Map.of("ssl.key.password", "hunter2"));

    assertThat(settings.resolve().forProducer())
        .containsEntry("acks", "all")
        .containsEntry("enable.idempotence", true);
    assertThat(settings.toString()).doesNotContain("hunter2");
    assertThat(settings.resolve().explain(new IOException("bad key hunter2")))
        .isEqualTo("bad key [hidden]");
  }

  private static JaasContext login(ClientProperties properties) {
    var line = new Password((String) properties.forProducer().get("sasl.jaas.config"));
    return JaasContext.loadClientContext(Map.of("sasl.jaas.config", line));
  }

  private static KafkaSettings settings(Map<String, String> properties) {
    Map<String, String> all = new HashMap<>(Map.of("bootstrap.servers", "127.0.0.1:9"));
    all.putAll(properties);
    return new KafkaSettings(all, Map.of("SECRET", SECRET));
  }
}
