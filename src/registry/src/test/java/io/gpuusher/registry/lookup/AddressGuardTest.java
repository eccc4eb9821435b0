package io.gpuusher.registry.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Addresses here are only parsed: nothing is resolved and no connection is opened. */
class AddressGuardTest {
  private final AddressGuard guard =
      new AddressGuard(
          Set.of(origin("https://registry.corp:5050"), origin("http://lab:5000")),
          "images.registries");

  private static Origin origin(String address) {
    return Origin.of(URI.create(address)).orElseThrow();
  }

  @ParameterizedTest
  @CsvSource({
    "https://cdn.example, 9.9.9.9, true",
    "https://cdn.example, 9.9.9.9 10.0.0.1, false",
    "http://cdn.example, 9.9.9.9, false",
    "https://REGISTRY.corp, 10.0.0.1, true",
    "https://registry.corp.example, 10.0.0.1, false",
    "http://registry.corp:5050, 10.0.0.1, false",
    "http://lab:5000, 10.0.0.1, true",
    "http://lab:8080, 10.0.0.1, false"
  })
  void passesHttpsToPublicAddressesAndListedHosts(String target, String addresses, boolean passes)
      throws UnknownHostException {
    var parsed = new ArrayList<InetAddress>();
    for (String literal : addresses.split(" ", -1)) {
      parsed.add(InetAddress.getByName(literal));
    }

    assertThat(guard.refusal(origin(target), parsed).isEmpty()).isEqualTo(passes);
  }

  @ParameterizedTest
  @CsvSource({
    "0.0.0.0, false", "9.255.255.255, true", "10.0.0.0, false", "11.0.0.0, true",
    "100.63.255.255, true", "100.64.0.0, false", "100.127.255.255, false", "100.128.0.0, true",
    "127.1.2.3, false", "169.254.1.1, false", "172.15.255.255, true", "172.16.0.0, false",
    "172.31.255.255, false", "172.32.0.0, true", "192.168.1.1, false", "198.19.0.1, false",
    "223.255.255.255, true", "224.0.0.1, false", "255.255.255.255, false", "::, false",
    "::1, false", "fe80::1, false", "fd00::1, false", "ff02::1, false",
    "::ffff:10.0.0.1, false", "::10.0.0.1, false", "64:ff9b::a00:1, false",
        "64:ff9b::909:909, true",
    "2002:a00:1::, false", "2001::1, false", "2001:db8::1, false", "2620:fe::fe, true"
  })
  void knowsWhichAddressesArePublic(String literal, boolean expected) throws UnknownHostException {
    assertThat(PublicAddresses.contains(InetAddress.getByName(literal))).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"file:///x", "ftp://h/x", "https://user@h/", "/x", "https://h:99999/"})
  void otherAddressesHaveNoOrigin(String address) {
    assertThat(Origin.of(URI.create(address))).isEmpty();
  }
}
