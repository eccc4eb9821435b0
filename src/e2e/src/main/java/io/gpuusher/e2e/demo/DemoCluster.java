package io.gpuusher.e2e.demo;

import io.gpuusher.e2e.stage.DraJson;
import io.gpuusher.e2e.stage.NodeJson;
import io.gpuusher.e2e.stage.PodJson;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * The demo's nodes and pods. No node is tainted, so that the stock scheduler can place plain pods.
 */
final class DemoCluster {
  private static final String PAIRS =
      """
            GPU0  GPU1  GPU2  GPU3  CPU Affinity  NUMA Affinity
      GPU0   X    NV4   SYS   SYS   0-15          0
      GPU1  NV4    X    SYS   SYS   0-15          0
      GPU2  SYS   SYS    X    NV4   16-31         1
      GPU3  SYS   SYS   NV4    X    16-31         1
      """;

  /**
   * The pod that is deleted to show a released event. The GPUs that it frees are of no use to the
   * pending pod.
   */
  static final String LEAVES = "train";

  private static final String DRA_NODE = "dra";

  private DemoCluster() {}

  /** The GPUs of the one node that offers them through DRA, the smaller first. */
  static ObjectNode slice() {
    return DraJson.slice(DRA_NODE, List.of(DraJson.Gpu.T4, DraJson.Gpu.A100));
  }

  /** Returns nodes of several GPU generations, with drivers from three different years. */
  static List<ObjectNode> nodes() {
    return Stream.of(
            NodeJson.of("v100", 4, "Tesla-V100-SXM2-32GB", "7.0", 32768)
                .driver("535.247.01", "12.2"),
            NodeJson.t4("t4", 4),
            NodeJson.a100("a100", 2).driver("570.133.20", "12.8"),
            NodeJson.of("a6000", 4, "NVIDIA-RTX-A6000", "8.6", 49140).topology(PAIRS),
            NodeJson.of("l4", 4, "NVIDIA-L4", "8.9", 23034).driver("570.133.20", "12.8"),
            NodeJson.h100("h100", 8).driver("580.65.06", "13.0"),
            NodeJson.of("rtx-5090", 2, "NVIDIA-GeForce-RTX-5090", "12.0", 32607)
                .driver("580.65.06", "13.0"),
            NodeJson.unlabelled(DRA_NODE, 0))
        .map(node -> node.untainted().json())
        .toList();
  }

  /** Returns the pods. None has an annotation, so Usher has to infer every need. */
  static List<PodJson> pods() {
    return List.of(
        vllm("qwen3-32b", 1, "v0.11.0", "Qwen/Qwen3-32B").args("--max-model-len", "16384"),
        vllm("llama-8b", 1, "v0.8.5", "meta-llama/Llama-3.1-8B-Instruct"),
        vllm("llama-70b", 1, "v0.11.0", "meta-llama/Llama-3.3-70B-Instruct"),
        vllm("llama-70b-tp4", 4, "v0.11.0", "meta-llama/Llama-3.3-70B-Instruct").args("-tp", "4"),
        PodJson.of("train", 2)
            .image("pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime")
            .args("torchrun", "--nproc-per-node=2", "train.py"),
        PodJson.of("notebook", 1).image("pytorch/pytorch:2.9.0-cuda13.0-cudnn9-runtime"),
        PodJson.of("transcode", 1)
            .image("linuxserver/ffmpeg")
            .args("-i", "in.mkv", "-c:v", "av1_nvenc", "out.mkv"),
        PodJson.of("ollama", 1).image("ollama/ollama"),
        vllm("gemma-claim", 0, "v0.8.5", "google/gemma-2-27b-it").claimFrom("gpus-1"));
  }

  private static PodJson vllm(String name, int gpus, String release, String model) {
    return PodJson.of(name, gpus).image("vllm/vllm-openai:" + release).args("--model", model);
  }
}
