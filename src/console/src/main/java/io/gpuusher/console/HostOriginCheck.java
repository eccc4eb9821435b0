package io.gpuusher.console;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps other web sites from reading the console through a visitor's browser. The Origin check
 * stops cross-site requests to a forwarded port. The Host check stops DNS rebinding, in which a
 * site makes its own name resolve to that address.
 */
final class HostOriginCheck {
  private static final Pattern HOST =
      Pattern.compile("(\\[[0-9a-f:.]+]|[a-z0-9.-]+)(?::\\d{1,5})?");

  /**
   * Localhost and IP addresses, which no other site can rebind. Any port is allowed, because the
   * user chooses the port of a port-forward.
   */
  private static final Pattern LITERAL = Pattern.compile("localhost|\\[.*]|\\d+(?:\\.\\d+){3}");

  private final Set<String> names;

  HostOriginCheck(List<String> names) {
    this.names = names.stream().map(Text::fold).collect(Collectors.toUnmodifiableSet());
  }

  Optional<String> refusal(@Nullable String hostHeader, @Nullable String originHeader) {
    String host = requireNonNullElse(hostHeader, "").toLowerCase(Locale.ROOT);
    Matcher parts = HOST.matcher(host);
    if (!parts.matches()
        || !(LITERAL.matcher(parts.group(1)).matches() || names.contains(parts.group(1)))) {
      return Optional.of(
          "the console is not served as " + Text.quote(host) + "; add the name to console.hosts");
    }
    if (originHeader != null
        && !originHeader.equalsIgnoreCase("http://" + host)
        && !originHeader.equalsIgnoreCase("https://" + host)) {
      return Optional.of("the console answers only its own page");
    }
    return Optional.empty();
  }
}
