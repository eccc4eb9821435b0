package io.gpuusher.cluster.watch;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.cluster.informer.ResourceInformer;
import io.gpuusher.core.fleet.FleetListener.Watched;
import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.pod.ResourceClaim;
import io.gpuusher.format.json.Field;
import java.time.Instant;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Creates the sink of each informer, which hands its changes to the {@link FleetWriter}. Pods,
 * nodes, slices and claims are decoded on the informer's thread, so that the one writer does less
 * work.
 */
record InformerSinks(Decoders decoders, FleetWriter writer, BindingGate gate) {
  /** Gives the assembler an object's new state, which is null once it is deleted. */
  interface Setter {
    void set(FleetAssembler assembler, String name, @Nullable Field object);
  }

  ResourceInformer.Sink pods() {
    return new AnnouncedLists(Watched.PODS, writer) {
      @Override
      public void put(Field object) {
        Pod pod = decoders.pods().decode(object);
        gate.await(pod);
        writer.submit(state -> state.putPod(pod));
      }

      @Override
      public void remove(String name, String uid, @Nullable Field last) {
        Pod pod = last == null ? null : decoders.pods().decode(last);
        writer.submit(state -> state.removePod(uid, pod));
      }

      @Override
      public void current(Instant asOf) {
        writer.submit(state -> state.podsCurrent(asOf));
      }
    };
  }

  ResourceInformer.Sink nodes() {
    return new AnnouncedLists(Watched.NODES, writer) {
      @Override
      public void put(Field object) {
        NodeObject node = decoders.nodes().decode(object);
        writer.submit(state -> state.putNode(node));
      }

      @Override
      public void remove(String name, String uid, @Nullable Field last) {
        String version = last == null ? null : last.get("metadata").get("resourceVersion").text();
        writer.submit(state -> state.removeNode(name, version));
      }
    };
  }

  /** Creates a sink whose setter gets an object's name without its namespace. */
  ResourceInformer.Sink byName(Setter setter) {
    return byKey(
        (fleet, key, object) -> setter.set(fleet, key.substring(key.indexOf('/') + 1), object));
  }

  /**
   * Creates a sink whose setter gets {@code namespace/name}, or the name of a cluster-scoped
   * object.
   */
  ResourceInformer.Sink byKey(Setter setter) {
    return byKey(
        (key, object) ->
            writer.submit(state -> state.update(fleet -> setter.set(fleet, key, object))),
        () -> {});
  }

  ResourceInformer.Sink slices() {
    return byKey(
        (name, object) -> {
          ResourceSlice slice =
              object == null
                  ? null
                  : ResourceSlice.decode(object, decoders.catalogue()).orElse(null);
          writer.submit(state -> state.updateNodes(fleet -> fleet.setSlice(name, slice)));
        },
        () -> {});
  }

  ResourceInformer.Sink deviceClasses() {
    return byKey(
        (name, object) ->
            writer.submit(state -> state.updateNodes(fleet -> fleet.setDeviceClass(name, object))),
        () -> {});
  }

  ResourceInformer.Sink claims(boolean templates) {
    return byKey(
        (key, object) -> {
          ResourceClaim claim = object == null ? null : decoders.claims().decode(object);
          writer.submit(
              state ->
                  state.changeClaims(
                      key,
                      all -> claim == null ? all.without(key, templates) : all.with(key, claim)));
        },
        () -> writer.submit(state -> state.update(fleet -> fleet.claimsListed(templates))));
  }

  /**
   * Creates a sink that calls {@code set} with an object's {@code namespace/name}, or its name if
   * it is cluster-scoped, and with the object, which is null after a deletion.
   */
  private static ResourceInformer.Sink byKey(
      BiConsumer<String, @Nullable Field> set, Runnable onListed) {
    return new ResourceInformer.Sink() {
      @Override
      public void put(Field object) {
        set.accept(ResourceInformer.keyOf(object), object);
      }

      @Override
      public void remove(String key, String uid, @Nullable Field last) {
        set.accept(key, null);
      }

      @Override
      public void listed(String resourceVersion) {
        onListed.run();
      }
    };
  }

  /** A sink that also tells the fleet's listeners when a list of its kind begins and ends. */
  private abstract static class AnnouncedLists implements ResourceInformer.Sink {
    private final Watched what;
    private final FleetWriter target;

    AnnouncedLists(Watched what, FleetWriter target) {
      this.what = what;
      this.target = target;
    }

    @Override
    public void relisting(Instant lastCurrent) {
      target.submit(state -> state.relisting(what, lastCurrent));
    }

    @Override
    public void listed(String resourceVersion) {
      target.submit(state -> state.listed(what, resourceVersion));
    }
  }
}
