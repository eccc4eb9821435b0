package io.gpuusher.console;

import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.FleetView;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.insight.doctor.Doctor;
import io.gpuusher.insight.explain.Explainer;
import java.time.Clock;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Everything that the console reads from the rest of the service. Nothing here can change the
 * cluster.
 *
 * @param connected whether the watches of the API server are working at present
 * @param lookUp the webhook's look-up of a pod's images and models, used for pasted manifests; it
 *     must have its own timeout
 * @param events the recent CloudEvents as JSON, newest first
 */
public record Sources(
    FleetView fleet,
    BooleanSupplier connected,
    GpuResources resources,
    Explainer explainer,
    BiFunction<Pod, Fleet, CompletableFuture<Void>> lookUp,
    Doctor doctor,
    Supplier<List<String>> events,
    Clock clock) {}
