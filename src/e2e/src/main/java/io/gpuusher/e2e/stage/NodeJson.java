package io.gpuusher.e2e.stage;

import io.gpuusher.core.node.NodeObject;
import io.gpuusher.core.pod.GpuResources;
import java.util.Arrays;
import tools.jackson.databind.node.ObjectNode;

/**
 * Builds a Node for a test to create. By default the node has 64 cores, 512Gi of memory and the GPU
 * taint.
 */
public final class NodeJson {
  private final ObjectNode node;

  private NodeJson(String name, int gpus) {
    node =
        Api.yaml(
            """
        {apiVersion: v1, kind: Node, spec: {taints: [{key: nvidia.com/gpu, value: present, effect: NoSchedule}]},
         status: {conditions: [{type: Ready, status: "True"}]}}""");
    node.putObject("metadata").put("name", name);
    label("kubernetes.io/hostname", name)
        .allocatable("cpu", "64")
        .allocatable("memory", "512Gi")
        .allocatable("pods", "250")
        .allocatable(GpuResources.WHOLE, gpus);
  }

  /** Returns a GPU node without the labels of GPU feature discovery. */
  public static NodeJson unlabelled(String name, int gpus) {
    return new NodeJson(name, gpus);
  }

  /** Returns a node with the labels of GPU feature discovery, on driver 550. */
  public static NodeJson of(
      String name, int gpus, String product, String capability, long memoryMiB) {
    String[] parts = capability.split("\\.", -1);
    return new NodeJson(name, gpus)
        .label("nvidia.com/gpu.product", product)
        .label("nvidia.com/gpu.count", gpus)
        .label("nvidia.com/gpu.memory", memoryMiB)
        .label("nvidia.com/gpu.compute.major", parts[0])
        .label("nvidia.com/gpu.compute.minor", parts[1])
        .driver("550.54.15", "12.4");
  }

  public static NodeJson t4(String name, int gpus) {
    return of(name, gpus, "Tesla-T4", "7.5", 15360);
  }

  public static NodeJson a100(String name, int gpus) {
    return of(name, gpus, "NVIDIA-A100-80GB-PCIe", "8.0", 81920);
  }

  /**
   * Returns a node of H100s. With eight GPUs, Usher's catalogue knows that NVSwitch connects them.
   */
  public static NodeJson h100(String name, int gpus) {
    return of(name, gpus, "NVIDIA-H100-80GB-HBM3", "9.0", 81559);
  }

  public NodeJson driver(String version, String cuda) {
    return label("nvidia.com/cuda.driver-version.full", version)
        .label("nvidia.com/cuda.driver-version.major", version.split("\\.", -1)[0])
        .label("nvidia.com/cuda.runtime-version.full", cuda);
  }

  public NodeJson label(String key, Object value) {
    node.withObject("/metadata/labels").put(key, value.toString());
    return this;
  }

  public NodeJson annotation(String key, String value) {
    node.withObject("/metadata/annotations").put(key, value);
    return this;
  }

  public NodeJson topology(String matrix) {
    return annotation(NodeObject.TOPOLOGY_ANNOTATION, matrix);
  }

  public NodeJson allocatable(String resource, Object amount) {
    node.withObject("/status/capacity").put(resource, amount.toString());
    node.withObject("/status/allocatable").put(resource, amount.toString());
    return this;
  }

  public NodeJson handlers(String... names) {
    Arrays.stream(names)
        .forEach(name -> node.withArray("/status/runtimeHandlers").addObject().put("name", name));
    return this;
  }

  public NodeJson untainted() {
    node.remove("spec");
    return this;
  }

  public ObjectNode json() {
    return node;
  }
}
