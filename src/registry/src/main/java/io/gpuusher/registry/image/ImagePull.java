package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.AddressGuard;
import io.gpuusher.registry.lookup.Download;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.vertx.core.Vertx;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Fetches the parts of one image, for a thread that may block. Each method throws {@link
 * LookupFailure}.
 */
public final class ImagePull implements AutoCloseable {
  private final ImageRef image;
  private final GuardedHttp http;
  private final Repository repository;
  private final byte[] root;

  private ImagePull(ImageRef image, GuardedHttp http, Repository repository) {
    this.image = image;
    this.http = http;
    this.repository = repository;
    byte[] manifest = manifest(image.reference());
    this.root =
        image.digest().isEmpty()
            ? manifest
            : Digests.verify(Digests.require(image.digest()), manifest);
  }

  /** The user has named the image, so its registry need not be listed. Throws {@link BadInput}. */
  public static ImagePull start(
      Vertx vertx, ImageSettings settings, DockerLogin user, ImageRef image) {
    List<String> names = new ArrayList<>(user.registries());
    names.add(RegistryAddress.nameOf(image.registry()));
    var registries = new Registries(settings, names);
    RegistryAddress endpoint =
        registries
            .endpointFor(image)
            .orElseThrow(
                () ->
                    new BadInput(image + ": images.registries is empty, so no registry is asked"));
    GuardedHttp http =
        settings.network().open(vertx, new AddressGuard(registries.origins(), "images.registries"));
    try {
      return start(vertx, http, endpoint, settings.logins(), user, image);
    } catch (LookupFailure e) {
      http.close();
      throw new BadInput(image + ": " + e.getMessage());
    }
  }

  /** Falls back as {@link ImageCache} and {@link ImageReader} do. */
  private static ImagePull start(
      Vertx vertx,
      GuardedHttp http,
      RegistryAddress endpoint,
      Logins logins,
      DockerLogin user,
      ImageRef image) {
    try {
      return new ImagePull(
          image, http, new Repository(vertx, http, endpoint, endpoint.repository(image), logins));
    } catch (LookupFailure e) {
      if (endpoint.mayUseTls() && LookupFailure.is(e, LookupOutcome.UNREACHABLE)) {
        return start(vertx, http, endpoint.withTls(), logins, user, image);
      }
      if (user.names(endpoint)
          && LookupFailure.is(e, LookupOutcome.DENIED, LookupOutcome.NOT_FOUND)) {
        return start(vertx, http, endpoint, user, DockerLogin.NONE, image);
      }
      throw e;
    }
  }

  public ImageRef image() {
    return image;
  }

  /** The manifest or index that the image's name points to. */
  public byte[] root() {
    return root;
  }

  public byte[] manifest(String reference) {
    return repository.manifest(reference).await().getBytes();
  }

  public byte[] blob(String digest) {
    return repository.blob(digest).await().getBytes();
  }

  public InputStream open(String digest) {
    var download = new Download();
    repository.download(digest, download).await();
    return download;
  }

  @Override
  public void close() {
    http.close();
  }
}
