package io.gpuusher.registry.image;

import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.Download;
import io.gpuusher.registry.lookup.LookupFailure;
import io.vertx.core.Vertx;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Fetches the manifests and layers of one image for an inspection. Every method blocks, so none may
 * run on an event loop, and throws {@link LookupFailure} if the registry fails.
 */
public final class ImagePull implements AutoCloseable {
  private final ImageRef image;
  private final RegistryClient client;
  private final Repository repository;
  private final byte[] root;

  private ImagePull(ImageRef image, RegistryClient client, Repository repository, byte[] root) {
    this.image = image;
    this.client = client;
    this.repository = repository;
    this.root = root;
  }

  /**
   * Connects to the image's registry and fetches the image's manifest or index. The registry need
   * not be listed in {@code images.registries}, so the image must be one that the user named or
   * that a look-up has already read. Throws {@link BadInput} on failure.
   */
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
    var client = new RegistryClient(vertx, settings, registries, user);
    try {
      return client
          .open(
              image,
              endpoint,
              repository ->
                  repository
                      .manifestOf(image)
                      .map(root -> new ImagePull(image, client, repository, root.getBytes())))
          .await();
    } catch (LookupFailure e) {
      client.close();
      throw new BadInput(image + ": " + e.getMessage());
    }
  }

  public ImageRef image() {
    return image;
  }

  /** Returns the manifest or index that the image's name points to. */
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
    client.close();
  }
}
