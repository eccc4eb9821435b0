package io.gpuusher.events.kafka;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.internals.BrokerSecurityConfigs;

/**
 * Fills in the properties that Kafka's client needs, besides a token URL, to log in with
 * OAUTHBEARER.
 */
final class OAuth {
  static final String MECHANISM = "OAUTHBEARER";

  private static final String PACKAGE = "org.apache.kafka.common.security.oauthbearer.";

  private OAuth() {}

  static void complete(Map<String, String> properties) {
    if (!MECHANISM.equals(properties.get(SaslConfigs.SASL_MECHANISM))) {
      return;
    }
    properties.putIfAbsent(
        SaslConfigs.SASL_JAAS_CONFIG, PACKAGE + "OAuthBearerLoginModule required;");
    if (properties.containsKey(SaslConfigs.SASL_OAUTHBEARER_TOKEN_ENDPOINT_URL)) {
      properties.putIfAbsent(
          SaslConfigs.SASL_LOGIN_CALLBACK_HANDLER_CLASS,
          PACKAGE + "OAuthBearerLoginCallbackHandler");
    }
  }

  /**
   * Permits the configured OAuth URLs and files. Kafka uses only those that a system property
   * lists, because in other programs a client's settings can come from untrusted users. Usher's
   * come from the operator.
   */
  static synchronized void allowWhatIsNamed(Map<String, String> properties) {
    properties.forEach(
        (key, value) -> {
          if (key.startsWith("sasl.oauthbearer.") && key.endsWith(".url")) {
            allow(BrokerSecurityConfigs.ALLOWED_SASL_OAUTHBEARER_URLS_CONFIG, value.strip());
          } else if (key.startsWith("sasl.oauthbearer.") && key.endsWith(".file")) {
            allow(BrokerSecurityConfigs.ALLOWED_SASL_OAUTHBEARER_FILES_CONFIG, value.strip());
          }
        });
  }

  private static void allow(String property, String value) {
    String listed = System.getProperty(property, "");
    if (!List.of(listed.split(",", -1)).contains(value)) {
      System.setProperty(property, listed.isEmpty() ? value : listed + "," + value);
    }
  }
}
