package io.gpuusher.registry.hub;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpuusher.core.workload.model.ModelFiles;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.registry.lookup.AddressGuard;
import io.gpuusher.registry.lookup.AnswerStore;
import io.gpuusher.registry.lookup.GuardedHttp;
import io.gpuusher.registry.lookup.GuardedHttp.Request;
import io.gpuusher.registry.lookup.LookupFailure;
import io.gpuusher.registry.lookup.LookupOutcome;
import io.gpuusher.registry.lookup.Lookups;
import io.gpuusher.registry.lookup.Origin;
import io.gpuusher.registry.lookup.Query;
import io.gpuusher.registry.lookup.RateLimiter;
import io.micrometer.core.instrument.MeterRegistry;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import java.net.URI;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;

/**
 * Looks up the weights and KV cache layout of models at the hub, and keeps the answers in memory
 * for {@code NeedsResolver}. This class is thread-safe.
 */
public final class ModelCache implements ModelHub, AutoCloseable {
  static final Duration BRANCH_LIFE = Duration.ofHours(1);

  /**
   * Together with {@link #INTERVAL}, this allows 200 look-ups in five minutes. Hugging Face allows
   * 500 API calls from one IP address in that time, and the pods that share the address need some
   * of them.
   */
  static final int BURST = 100;

  private static final Duration INTERVAL = Duration.ofSeconds(3);
  private static final int MAX_MODELS = 4096;
  private static final Pattern COMMIT = Pattern.compile("[0-9a-f]{40}");

  private final Vertx vertx;
  private final HubSettings settings;
  private final GuardedHttp http;
  private final AnswerStore<ModelRef, ModelFiles> store = new AnswerStore<>(MAX_MODELS, files -> 1);
  private final Lookups<ModelRef, ModelFiles> lookups;

  public ModelCache(Vertx vertx, HubSettings settings, MeterRegistry meters, InstantSource clock) {
    this.vertx = vertx;
    this.settings = settings;
    Set<Origin> hub = settings.address().flatMap(Origin::of).map(Set::of).orElse(Set.of());
    this.http = settings.network().open(vertx, new AddressGuard(hub, "models.hub"));
    this.lookups =
        new Lookups<>(vertx, "Model", store, () -> new RateLimiter(BURST, INTERVAL), meters, clock);
  }

  public boolean isOn() {
    return settings.address().isPresent();
  }

  @Override
  public Optional<ModelFiles> known(ModelRef model) {
    return store.answer(model);
  }

  @Override
  public Optional<String> failure(ModelRef model) {
    return store.failure(model);
  }

  /** Starts look-ups for admission, which waits only briefly. See {@link Lookups#start}. */
  public CompletableFuture<Void> lookUp(Collection<ModelRef> models) {
    return lookups.start(queries(models));
  }

  /** Starts look-ups, and completes when all have ended. See {@link Lookups#finish}. */
  public CompletableFuture<Void> lookUpFully(Collection<ModelRef> models) {
    return lookups.finish(queries(models));
  }

  private List<Query<ModelRef, ModelFiles>> queries(Collection<ModelRef> models) {
    return settings.address().stream()
        .flatMap(hub -> models.stream().map(model -> query(hub, model)))
        .toList();
  }

  private Query<ModelRef, ModelFiles> query(URI hub, ModelRef model) {
    Duration life = COMMIT.matcher(model.revision()).matches() ? Query.FOREVER : BRANCH_LIFE;
    return new Query<>(model, hub.getAuthority(), life, any -> true, previous -> read(hub, model));
  }

  private Future<ModelFiles> read(URI hub, ModelRef model) {
    String revision =
        model.revision().isEmpty() ? "" : "/revision/" + URLEncoder.encode(model.revision(), UTF_8);
    URI uri = URI.create(hub + "/api/models/" + model.repository() + revision + "?blobs=true");
    String commit =
        model.revision().isEmpty() ? "main" : URLEncoder.encode(model.revision(), UTF_8);
    URI config = URI.create(hub + "/" + model.repository() + "/resolve/" + commit + "/config.json");
    return vertx
        .executeBlocking(this::authorization, false)
        .compose(
            authorization ->
                get(uri, authorization)
                    .compose(
                        info ->
                            // A gated model lists its files to anyone but serves its config only
                            // with a token, so a failure to get the config is ignored.
                            get(config, authorization)
                                .otherwise(new byte[0])
                                .map(json -> ModelInfo.decode(info, json))));
  }

  private Future<byte[]> get(URI uri, Optional<String> authorization) {
    return http.send(Request.json(uri, authorization))
        .map(reply -> reply.require("model", "a token in models.tokenFile").body().getBytes());
  }

  private Optional<String> authorization() {
    try {
      return settings.token().map(token -> "Bearer " + token);
    } catch (BadInput e) {
      throw new LookupFailure(LookupOutcome.DENIED, "models.tokenFile: " + e.getMessage());
    }
  }

  @Override
  public void close() {
    http.close();
  }
}
