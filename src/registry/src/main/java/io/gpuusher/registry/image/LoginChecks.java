package io.gpuusher.registry.image;

import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tries the service's registry logins every few minutes, and reports those that no longer work.
 *
 * <p>A look-up's 401 cannot show that, because registries give the same answer for an image that
 * does not exist, which any pod can name. And after a login has expired, cached images hide it.
 */
public final class LoginChecks implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LoginChecks.class);
  private static final Duration EVERY = Duration.ofMinutes(5);

  private final Vertx vertx;
  private final Path file;
  private final Logins logins;
  private final List<RegistryAddress> endpoints;
  private final GuardedHttp http;
  private final Set<String> withLogin = ConcurrentHashMap.newKeySet();
  private final Set<String> failing = ConcurrentHashMap.newKeySet();
  private long timer = -1;

  /** Creates the checks. The settings must name a credentials file. */
  LoginChecks(Vertx vertx, ImageSettings settings, MeterRegistry meters) {
    this.vertx = vertx;
    file = settings.credentialsFile().orElseThrow();
    logins = settings.logins();
    var registries = new Registries(settings);
    endpoints = registries.endpoints();
    http = settings.network().open(vertx, registries.guard());
    for (String name : endpoints.stream().map(RegistryAddress::name).distinct().toList()) {
      Gauge.builder("usher.registry.login.failing", () -> failing.contains(name) ? 1 : 0)
          .description("Whether the registry refused the service's login at the last check")
          .tag("registry", name)
          .register(meters);
    }
  }

  /** Starts the periodic checks, unless {@code images.credentialsFile} is unset. */
  public static AutoCloseable start(Vertx vertx, ImageSettings settings, MeterRegistry meters) {
    if (settings.credentialsFile().isEmpty()) {
      return () -> {};
    }
    var checks = new LoginChecks(vertx, settings, meters);
    checks.timer = vertx.setPeriodic(1, EVERY.toMillis(), id -> checks.checkAll());
    return checks;
  }

  /** Checks every registry once and records the results. The returned future never fails. */
  Future<?> checkAll() {
    return Future.join(
            endpoints.stream()
                .map(endpoint -> check(endpoint).andThen(result -> record(endpoint.name(), result)))
                .toList())
        .otherwiseEmpty();
  }

  private Future<?> check(RegistryAddress endpoint) {
    return vertx
        .executeBlocking(() -> pathsWithLogin(endpoint.name()), false)
        .compose(paths -> Future.all(paths.stream().map(path -> check(endpoint, path)).toList()));
  }

  private Future<?> check(RegistryAddress endpoint, String path) {
    return new Repository(vertx, http, endpoint, "", (name, any) -> logins.find(name, path))
        .checkLogin();
  }

  /**
   * Returns the repository prefixes that have their own login at this registry. The empty prefix
   * stands for the login of the whole registry.
   */
  private List<String> pathsWithLogin(String registry) {
    List<String> paths =
        Credentials.readForService(file).entries().stream()
            .filter(it -> it.covers(registry) && (it.login().isPresent() || it.hasHelper()))
            .map(Credentials.Entry::path)
            .distinct()
            .toList();
    if (!paths.isEmpty()) {
      withLogin.add(registry);
    }
    return paths;
  }

  /**
   * Records the result of a check. A registry that is down says nothing about the login, so the
   * previous result stays.
   */
  private void record(String registry, AsyncResult<?> result) {
    if (result.succeeded()) {
      failing.remove(registry);
    } else if (LookupFailure.is(result.cause(), LookupOutcome.DENIED)
        && withLogin.contains(registry)
        && failing.add(registry)) {
      LOG.atWarn()
          .addKeyValue("registry", registry)
          .addKeyValue("cause", result.cause().getMessage())
          .log("the registry login does not work, so private images go unread");
    }
  }

  @Override
  public void close() {
    vertx.cancelTimer(timer);
    http.close();
  }
}
