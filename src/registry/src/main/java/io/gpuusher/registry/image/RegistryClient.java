package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.util.function.Function;

/**
 * Connects to registries for {@link ImageCache} and {@link ImagePull}, and decides which protocol
 * and which login to try next when an attempt fails.
 */
final class RegistryClient implements AutoCloseable {
  private final Vertx vertx;
  private final GuardedHttp http;
  private final Logins serviceLogins;
  private final DockerLogin dockerLogin;

  RegistryClient(
      Vertx vertx, ImageSettings settings, Registries registries, DockerLogin dockerLogin) {
    this.vertx = vertx;
    this.http = settings.network().open(vertx, registries.guard());
    this.serviceLogins = settings.logins();
    this.dockerLogin = dockerLogin;
  }

  /**
   * Runs {@code read} on the image's repository, and again after a failure that HTTPS or the user's
   * Docker login may cure.
   *
   * <p>The Docker login is tried only after the service's own logins have failed. So a public image
   * is read even if the user's login has expired, and a command learns which images the service
   * cannot read.
   */
  <T> Future<T> open(
      ImageRef image, RegistryAddress endpoint, Function<Repository, Future<T>> read) {
    return openWith(serviceLogins, image, endpoint, read)
        .recover(
            cause ->
                dockerLogin.covers(endpoint)
                        && LookupFailure.is(cause, LookupOutcome.DENIED, LookupOutcome.NOT_FOUND)
                    ? openWith(dockerLogin, image, endpoint, read)
                    : Future.failedFuture(cause));
  }

  private <T> Future<T> openWith(
      Logins logins,
      ImageRef image,
      RegistryAddress endpoint,
      Function<Repository, Future<T>> read) {
    return read.apply(new Repository(vertx, http, endpoint, endpoint.repository(image), logins))
        .recover(
            cause ->
                endpoint.mayUseTls() && LookupFailure.is(cause, LookupOutcome.UNREACHABLE)
                    ? openWith(logins, image, endpoint.withTls(), read)
                    : Future.failedFuture(cause));
  }

  @Override
  public void close() {
    http.close();
  }
}
