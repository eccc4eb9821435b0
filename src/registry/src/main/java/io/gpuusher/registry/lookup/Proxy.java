package io.gpuusher.registry.lookup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import io.gpuusher.registry.lookup.PublicAddresses.Block;
import io.netty.util.NetUtil;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import java.net.URLDecoder;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Decides from {@code HTTPS_PROXY} and {@code NO_PROXY} which look-ups go through a proxy. The
 * proxy's URL can hold a password, so no error message quotes it.
 */
public final class Proxy {
  public static final Proxy NONE = of(Map.of());

  private static final Pattern ADDRESS =
      Pattern.compile(
          "(?i)(?:(?<scheme>https?|socks5h?)://)?(?:(?<user>[^:]*)(?::(?<password>.*))?@)?"
              + "(?<host>[\\w.-]+|\\[[0-9a-f:]+])(?::(?<port>\\d{1,5}))?/?");
  private static final Pattern BLOCK = Pattern.compile("([0-9a-f:.]+)/(\\d{1,3})");
  private static final List<String> LOOPBACK = List.of("localhost", "127.0.0.0/8", "::1");

  private final String address;
  private final List<String> exceptions;

  private Proxy(String address, List<String> exceptions) {
    this.address = address;
    this.exceptions = exceptions;
  }

  public static Proxy of(Map<String, String> environment) {
    String exceptions = variable(environment, "NO_PROXY").toLowerCase(Locale.ROOT);
    return new Proxy(variable(environment, "HTTPS_PROXY"), List.of(exceptions.split("[,\\s]+")));
  }

  private static String variable(Map<String, String> environment, String name) {
    String upper = environment.getOrDefault(name, "").strip();
    return upper.isEmpty() ? environment.getOrDefault(Text.fold(name), "").strip() : upper;
  }

  public static boolean isLoopback(Origin target) {
    return LOOPBACK.stream().anyMatch(entry -> covers(entry, target));
  }

  /**
   * Returns the proxy for a target, or empty for a direct connection. Throws {@link LookupFailure}
   * if {@code HTTPS_PROXY} is malformed.
   */
  Optional<ProxyOptions> to(Origin target) {
    boolean direct =
        address.isEmpty()
            || !target.secure()
            || isLoopback(target)
            || exceptions.stream().anyMatch(entry -> covers(entry, target));
    try {
      return direct ? Optional.empty() : Optional.of(options());
    } catch (IllegalArgumentException e) {
      throw new LookupFailure(
          LookupOutcome.UNREACHABLE,
          "HTTPS_PROXY is not an address; write http://[user:password@]host:port");
    }
  }

  private ProxyOptions options() {
    Matcher parts = ADDRESS.matcher(address);
    if (!parts.matches()) {
      throw new IllegalArgumentException();
    }
    var options = new ProxyOptions().setHost(parts.group("host").replaceAll("[\\[\\]]", ""));
    switch (Text.fold(requireNonNullElse(parts.group("scheme"), "http"))) {
      case "http" -> options.setType(ProxyType.HTTP).setPort(80);
      case "https" -> options.setType(ProxyType.HTTPS).setPort(443);
      default -> options.setType(ProxyType.SOCKS5).setPort(1080);
    }
    if (parts.group("port") != null) {
      options.setPort(Integer.parseInt(parts.group("port")));
    }
    if (parts.group("user") != null) {
      options.setUsername(unescape(parts.group("user")));
      options.setPassword(unescape(requireNonNullElse(parts.group("password"), "")));
    }
    return options;
  }

  private static String unescape(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }

  /**
   * Returns whether an entry of {@code NO_PROXY} matches the target. A domain also matches its
   * subdomains. A CIDR block matches only hosts that are written as IP addresses.
   */
  private static boolean covers(String entry, Origin target) {
    String host = target.host().replaceAll("[\\[\\]]", "");
    Matcher block = BLOCK.matcher(entry);
    if (block.matches()) {
      return NetUtil.createByteArrayFromIpAddressString(block.group(1)) != null
          && NetUtil.createByteArrayFromIpAddressString(host) != null
          && Block.of(block.group(1), Integer.parseInt(block.group(2)))
              .contains(NetUtil.createByteArrayFromIpAddressString(host));
    }
    String domain = "." + entry.replaceFirst("^\\*?\\.", "");
    return entry.equals("*")
        || Stream.of(host, target.host(), target.host() + ":" + target.port())
            .anyMatch(name -> ("." + name).endsWith(domain));
  }
}
