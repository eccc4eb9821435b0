package io.gpuusher.app.serve;

import io.gpuusher.events.EventStream;
import io.gpuusher.events.RecentEvents;

/** Starts the event stream. */
final class EventsWiring {
  private EventsWiring() {}

  static RecentEvents start(Wiring wiring) {
    if (wiring.settings().events().settings().kafka().isOn()) {
      wiring.watch().paceForBilling();
    }
    var recentEvents = new RecentEvents();
    var services =
        new EventStream.Services(
            wiring.vertx(),
            wiring.client(),
            wiring.settings().cluster(),
            wiring.namespace(),
            wiring.watch().podWatchLength(),
            wiring.meters(),
            wiring.clock());
    var stream = new EventStream(wiring.settings().events().settings(), services, recentEvents);
    wiring.watch().addListener(stream.listener());
    wiring.lifecycle().onStop(stream);
    stream.start();
    return recentEvents;
  }
}
