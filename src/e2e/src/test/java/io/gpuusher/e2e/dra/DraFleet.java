package io.gpuusher.e2e.dra;

import static java.util.stream.Collectors.joining;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.filter.NodeFilter;
import io.gpuusher.core.filter.PodInfo;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.verdict.Verdict;
import io.gpuusher.e2e.stage.Api;
import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.DraJson.Gpu;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import io.gpuusher.format.json.Field;
import java.util.List;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A fleet that is put together from objects, as the watch does it. */
final class DraFleet {
  private final Decoders readers = Decoders.defaults();
  private final FleetAssembler assembler = new FleetAssembler(readers, "");

  DraFleet() {
    template("one", DraJson.request(GpuResources.DRIVER, 1));
    template("two", DraJson.request(GpuResources.DRIVER, 2));
  }

  DraFleet node(NodeJson node) {
    assembler.putNode(readers.nodes().decode(Field.root(node.untainted().json())));
    return this;
  }

  DraFleet node(String name, Gpu... gpus) {
    return node(NodeJson.unlabelled(name, 0)).slice(name, DraJson.slice(name, List.of(gpus)));
  }

  DraFleet slice(String name, JsonNode slice) {
    assembler.setSlice(
        name,
        slice == null
            ? null
            : ResourceSlice.decode(Field.root(slice), readers.catalogue()).orElse(null));
    return this;
  }

  DraFleet servingTheResource() {
    assembler.setDeviceClass(
        GpuResources.DRIVER, Field.root(Api.yaml("spec: {extendedResourceName: nvidia.com/gpu}")));
    return this;
  }

  DraFleet template(String name, String request) {
    return put(name, DraJson.template(name, request));
  }

  /** Adds a claim. If devices are given, the claim is allocated to them on the node. */
  DraFleet claim(String name, String node, String... devices) {
    ObjectNode claim =
        DraJson.claim(name, DraJson.request(GpuResources.DRIVER, Math.max(1, devices.length)));
    return put(
        name, devices.length == 0 ? claim : DraJson.allocated(claim, node, List.of(devices)));
  }

  DraFleet withoutClaim(String name) {
    assembler.changeClaims("default/" + name, all -> all.without("default/" + name, false));
    return this;
  }

  private DraFleet put(String name, JsonNode object) {
    assembler.changeClaims(
        "default/" + name,
        all -> all.with("default/" + name, readers.claims().decode(Field.root(object))));
    return this;
  }

  DraFleet pod(PodJson pod) {
    assembler.putPod(read(pod));
    return this;
  }

  Fleet fleet() {
    return assembler.snapshot();
  }

  Pod read(PodJson pod) {
    pod.json().withObject("/metadata").set("uid", pod.json().at("/metadata/name"));
    return readers.pods().decode(Field.root(pod.json()), "default");
  }

  TrackedPod track(PodJson pod) {
    return readers
        .tracker()
        .track(fleet().cluster().claims().resolve(read(pod)), fleet().cluster());
  }

  Verdict verdict(PodJson pod, String node) {
    return verdicts(pod).apply(node);
  }

  /** Returns the pod's verdict by node name. The pod is read once, however many nodes are asked. */
  Function<String, Verdict> verdicts(PodJson pod) {
    Fleet fleet = fleet();
    PodInfo info = PodInfo.of(fleet, track(pod));
    return node -> new NodeFilter().check(info, fleet.node(node).orElseThrow(), fleet);
  }

  /** The codes that keep the pod off the node; empty where it fits. */
  String objections(PodJson pod, String node) {
    return verdict(pod, node).decisive().stream().map(it -> it.code().name()).collect(joining(" "));
  }
}
