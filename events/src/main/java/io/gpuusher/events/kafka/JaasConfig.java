package io.gpuusher.events.kafka;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.SaslConfigs;

/**
 * Builds {@code sasl.jaas.config} from {@code sasl.username} and {@code sasl.password}, the names
 * that kcat uses, so that the operator need not quote a password.
 */
final class JaasConfig {
  private static final String JAAS = "sasl.jaas.config";

  private JaasConfig() {}

  /** Replaces the two properties with those that Kafka understands, and returns any mistakes. */
  static List<String> apply(Map<String, String> properties) {
    String user = properties.remove("sasl.username");
    String password = properties.remove("sasl.password");
    if (user == null && password == null) {
      return List.of();
    }
    if (user == null || password == null) {
      return List.of("sasl.username and sasl.password: give both");
    }
    boolean oauth = OAuth.MECHANISM.equals(properties.get("sasl.mechanism"));
    if (properties.containsKey(JAAS) && !oauth) {
      return List.of(JAAS + ": cannot be set beside sasl.username");
    }
    if (!properties
        .getOrDefault("security.protocol", "")
        .toUpperCase(Locale.ROOT)
        .startsWith("SASL_")) {
      return List.of("security.protocol: must be SASL_SSL or SASL_PLAINTEXT with sasl.username");
    }
    if (oauth) {
      properties.put(SaslConfigs.SASL_OAUTHBEARER_CLIENT_CREDENTIALS_CLIENT_ID, user);
      properties.put(SaslConfigs.SASL_OAUTHBEARER_CLIENT_CREDENTIALS_CLIENT_SECRET, password);
      return properties.containsKey(SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL)
          ? List.of()
          : List.of(
              SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL + ": is required for OAUTHBEARER");
    }
    String module =
        switch (properties.getOrDefault("sasl.mechanism", "")) {
          case "SCRAM-SHA-256", "SCRAM-SHA-512" -> "scram.ScramLoginModule";
          case "PLAIN" -> "plain.PlainLoginModule";
          default -> "";
        };
    if (module.isEmpty()) {
      return List.of(
          "sasl.mechanism: must be SCRAM-SHA-512, SCRAM-SHA-256, PLAIN or OAUTHBEARER with sasl.username");
    }
    properties.put(
        JAAS,
        "org.apache.kafka.common.security.%s required username=%s password=%s;"
            .formatted(module, quoted(user), quoted(password)));
    return List.of();
  }

  /**
   * Returns whether Kafka's JAAS parser threw this. Its messages must not be shown, because they
   * may quote parts of the password.
   */
  static boolean isSyntaxError(Throwable failure) {
    return Arrays.stream(failure.getStackTrace())
        .anyMatch(
            frame -> frame.getClassName().equals("org.apache.kafka.common.security.JaasConfig"));
  }

  private static String quoted(String text) {
    String escaped =
        text.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n").replace("\r", "\\r");
    return '"' + escaped + '"';
  }
}
