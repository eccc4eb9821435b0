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

/** Decodes what each informer sees, on the informer's thread, and hands it to the writer. */
record InformerSinks(Decoders decoders, FleetWriter writer, BindingGate gate) {
  /** Gives the assembler an object's new state, which is null once it is deleted. */
  interface Setter {
    void set(FleetAssembler assembler, String name, @Nullable Field object);
  }

  ResourceInformer.Sink pods() {
    return new Ordered(Watched.PODS, writer) {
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
        writer.submit(state -> state.publisher().podsCurrent(asOf));
      }
    };
  }

  ResourceInformer.Sink nodes() {
    return new Ordered(Watched.NODES, writer) {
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

  ResourceInformer.Sink byName(Setter setter) {
    return byKey(
        (name, object) ->
            writer.submit(
                state ->
                    state.update(
                        fleet -> setter.set(fleet, name.substring(name.indexOf('/') + 1), object))),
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

  /** {@code set} gets {@code namespace/name}, or the name alone, and null for what is deleted. */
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

  /** A sink whose lists are passed to the fleet's listeners. */
  private abstract static class Ordered implements ResourceInformer.Sink {
    private final Watched what;
    private final FleetWriter target;

    Ordered(Watched what, FleetWriter target) {
      this.what = what;
      this.target = target;
    }

    @Override
    public void relisting(Instant lastCurrent) {
      target.submit(state -> state.publisher().relisting(what, lastCurrent));
    }

    @Override
    public void listed(String resourceVersion) {
      target.submit(state -> state.listed(what, resourceVersion));
    }
  }
}
