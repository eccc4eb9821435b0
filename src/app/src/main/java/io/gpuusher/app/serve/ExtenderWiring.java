package io.gpuusher.app.serve;

import io.gpuusher.app.config.ExtenderConfig;
import io.gpuusher.core.scheduling.Placement;
import io.gpuusher.extender.Extender;
import io.gpuusher.extender.PodStatusPatcher;

/** Starts the extender. */
final class ExtenderWiring {
  private ExtenderWiring() {}

  static void start(Wiring wiring) {
    ExtenderConfig config = wiring.settings().extender();
    var extender =
        new Extender(
            wiring.watch(),
            wiring.readers(),
            new Placement(config.placement(), wiring.clock()),
            new PodStatusPatcher(wiring.client(), wiring.clock(), wiring.meters()),
            wiring.meters());
    wiring
        .lifecycle()
        .listen(
            "extender", config.endpoint(), config.tls(), 1, () -> extender.routes(wiring.vertx()));
  }
}
