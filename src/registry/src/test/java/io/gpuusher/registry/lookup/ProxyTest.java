package io.gpuusher.registry.lookup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.net.ProxyOptions;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Addresses here are only parsed: nothing is resolved and no connection is opened. */
class ProxyTest {
  private static Optional<ProxyOptions> to(String target, Map<String, String> environment) {
    return Proxy.of(environment).to(Origin.of(URI.create(target)).orElseThrow());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          https://a.example         | ''                          | true
          http://a.example          | ''                          | false
          https://localhost:5000    | ''                          | false
          https://127.0.0.2         | ''                          | false
          https://[::1]:5000        | ''                          | false
          https://a.example         | *                           | false
          https://a.corp.example    | other, CORP.example         | false
          https://a.corp.example    | .corp.example               | false
          https://a.corp.example    | *.corp.example              | false
          https://notcorp.example   | corp.example,               | true
          https://corp.example:5000 | corp.example:5000           | false
          https://corp.example      | corp.example:5000           | true
          https://192.0.2.7         | 192.0.2.0/24                | false
          https://192.0.2.7         | 192.0.2.8/29,1.2/8,::/999   | true
          https://[2001:db8::1]     | 2001:db8::/32               | false
          """)
  void isUsedForHttpsUnlessTheHostIsExcepted(String target, String exceptions, boolean used) {
    var environment = Map.of("https_proxy", "proxy.example:3128", "NO_PROXY", exceptions);

    assertThat(to(target, environment).isPresent()).isEqualTo(used);
  }

  @ParameterizedTest
  @CsvSource({
    "p.example, HTTP p.example 80 null null",
    "' http://my_proxy:3128/ ', HTTP my_proxy 3128 null null",
    "https://u:a%40b+c@p.example, HTTPS p.example 443 u a@b+c",
    "u:a@b@p.example:8080, HTTP p.example 8080 u a@b",
    "socks5h://[::1], SOCKS5 ::1 1080 null null"
  })
  void readsTheAddressAsPeopleWriteIt(String address, String expected) {
    ProxyOptions proxy = to("https://a.example", Map.of("HTTPS_PROXY", address)).orElseThrow();

    assertThat(
            "%s %s %s %s %s"
                .formatted(
                    proxy.getType(),
                    proxy.getHost(),
                    proxy.getPort(),
                    proxy.getUsername(),
                    proxy.getPassword()))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"http://u:hunter2@p:99999", "u:hunter2%@p", "ftp://p", "http://"})
  void namesAMalformedVariableWithoutQuotingIt(String address) {
    assertThatThrownBy(() -> to("https://a.example", Map.of("HTTPS_PROXY", address)))
        .hasMessageStartingWith("HTTPS_PROXY is not an address")
        .hasMessageNotContaining("hunter2");
  }
}
