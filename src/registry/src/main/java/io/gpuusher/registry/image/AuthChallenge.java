package io.gpuusher.registry.image;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.registry.lookup.GuardedHttp.Request;
import io.gpuusher.registry.lookup.LookupFailure;
import java.net.URI;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A parsed {@code WWW-Authenticate} header, with which a registry says how to log in. The scheme
 * and the parameter names are in lower case.
 */
record AuthChallenge(String scheme, Map<String, String> parameters) {
  private static final Pattern PARAMETER =
      Pattern.compile("(?<!\\w)(\\w++)\\s*+=\\s*+(?:\"([^\"]*+)\"|([^\\s,]++))");

  static AuthChallenge parse(String header) {
    var parameters = new HashMap<String, String>();
    Matcher found = PARAMETER.matcher(header);
    while (found.find()) {
      parameters.putIfAbsent(
          found.group(1).toLowerCase(Locale.ROOT),
          found.group(2) == null ? found.group(3) : found.group(2));
    }
    return new AuthChallenge(
        header.strip().split("\\s", 2)[0].toLowerCase(Locale.ROOT), parameters);
  }

  boolean wantsToken() {
    return scheme.equals("bearer") && parameters.containsKey("realm");
  }

  /**
   * Builds the request to the registry's token service. It asks only for the right to pull this
   * repository, whatever scope the registry suggests. With an empty repository it asks for no
   * scope, as {@code docker login} does.
   */
  Request tokenRequest(String repository, Optional<Login> login) {
    String realm = parameters.getOrDefault("realm", "");
    String service = parameters.get("service");
    var parts = new StringJoiner("&");
    if (service != null) {
      parts.add("service=" + URLEncoder.encode(service, UTF_8));
    }
    if (!repository.isEmpty()) {
      parts.add("scope=" + URLEncoder.encode("repository:" + repository + ":pull", UTF_8));
    }
    String query = parts.toString();
    try {
      Optional<String> refresh = login.flatMap(Login::identityToken);
      if (refresh.isPresent()) {
        String grant = "&client_id=gpu-usher&grant_type=refresh_token&refresh_token=";
        return Request.post(
            URI.create(realm), query + grant + URLEncoder.encode(refresh.get(), UTF_8));
      }
      URI uri = URI.create(realm + (realm.contains("?") ? "&" : "?") + query);
      return Request.json(uri, login.flatMap(Login::basic));
    } catch (IllegalArgumentException e) {
      throw LookupFailure.unreadable("the registry named a malformed token realm");
    }
  }
}
