package io.gpuusher.events.transition;

import io.gpuusher.events.model.Event;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events that a change causes, and the object's reported state after them. The state is null
 * once the object is gone.
 */
record Transition(@Nullable ReportedState reported, List<Event> events) {}
