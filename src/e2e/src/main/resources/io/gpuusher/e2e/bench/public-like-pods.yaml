# The specs of the mix `public`, which resemble the GPU pods of public repositories and Helm charts.
# APP stands for the name of the pod's workload, and CLAIM for a bound PersistentVolumeClaim.
---
# An engine whose flags stand in a shell script, with the anti-affinity that many charts add.
affinity:
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 1
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector: {matchLabels: {app.kubernetes.io/name: APP}}
containers:
  - name: vllm
    image: vllm/vllm-openai:v0.8.5
    command: [/bin/sh, -c]
    args:
      - >-
        vllm serve mistralai/Mistral-7B-Instruct-v0.3 --host 0.0.0.0 --port 8000 --served-model-name APP
        --max-model-len 8192 --gpu-memory-utilization 0.92 --enable-chunked-prefill --max-num-batched-tokens 2048
        --enable-auto-tool-choice --tool-call-parser mistral --disable-log-requests --download-dir /cache
    env:
      - {name: HF_TOKEN, valueFrom: {secretKeyRef: {name: hub, key: token}}}
      - {name: VLLM_LOGGING_LEVEL, value: INFO}
    ports: [{name: http, containerPort: 8000}]
    resources: {limits: {nvidia.com/gpu: 1, cpu: 6, memory: 32Gi}}
    readinessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 5}
    startupProbe: {httpGet: {path: /health, port: http}, failureThreshold: 120}
    volumeMounts: [{name: cache, mountPath: /cache}, {name: shm, mountPath: /dev/shm}]
volumes: [{name: cache, emptyDir: {}}, {name: shm, emptyDir: {medium: Memory}}]
---
# An engine whose model is named only in a ConfigMap, and so is a likely need.
containers:
  - name: vllm
    image: vllm/vllm-openai:v0.11.0
    args: [--model=$(MODEL_ID), --max-model-len=$(MAX_MODEL_LEN), --tensor-parallel-size=1, --port=8000]
    env:
      - {name: MODEL_ID, valueFrom: {configMapKeyRef: {name: model, key: MODEL_ID}}}
      - {name: MAX_MODEL_LEN, valueFrom: {configMapKeyRef: {name: model, key: MAX_MODEL_LEN}}}
    ports: [{containerPort: 8000}]
    resources: {limits: {nvidia.com/gpu: 1, cpu: 8, memory: 40Gi}}
    livenessProbe: {httpGet: {path: /health, port: 8000}, initialDelaySeconds: 240}
    volumeMounts: [{name: shm, mountPath: /dev/shm}]
volumes: [{name: shm, emptyDir: {medium: Memory}}]
---
# An engine whose model lies on a volume and cannot be sized, so that small GPUs are doubted.
containers:
  - name: sglang
    image: lmsysorg/sglang:v0.4.6.post5-cu124
    command: [python3, -m, sglang.launch_server, --model-path, /models/current, --host, 0.0.0.0, --tp, "2"]
    resources: {limits: {nvidia.com/gpu: 2, cpu: 12, memory: 96Gi}}
    readinessProbe: {tcpSocket: {port: 30000}}
    volumeMounts: [{name: models, mountPath: /models}]
volumes: [{name: models, persistentVolumeClaim: {claimName: CLAIM}}]
---
# A trainer with a long script.
restartPolicy: OnFailure
containers:
  - name: train
    image: pytorch/pytorch:2.4.0-cuda12.1-cudnn9-runtime
    command: [bash, -c]
    args:
      - |
        set -euo pipefail
        pip install --quiet transformers==4.46.0 peft trl datasets accelerate
        export NCCL_DEBUG=WARN OMP_NUM_THREADS=4
        mkdir -p "$OUTPUT" && cd /workspace
        torchrun --standalone --nproc_per_node=2 finetune.py \
          --model_name_or_path "$BASE_MODEL" --dataset_name "$DATASET" --output_dir "$OUTPUT" \
          --bf16 --use_peft --lora_r 16 --lora_alpha 32 --learning_rate 2e-4 --num_train_epochs 3 \
          --per_device_train_batch_size 2 --gradient_accumulation_steps 8 --gradient_checkpointing \
          --logging_steps 10 --save_strategy epoch --report_to none 2>&1 | tee "$OUTPUT/train.log"
    env:
      - {name: BASE_MODEL, value: Qwen/Qwen2.5-3B-Instruct}
      - {name: DATASET, value: example/support-chats}
      - {name: OUTPUT, value: /output/APP}
    resources: {limits: {nvidia.com/gpu: 2, cpu: 16, memory: 64Gi}}
    volumeMounts: [{name: output, mountPath: /output}, {name: shm, mountPath: /dev/shm}]
volumes: [{name: output, emptyDir: {}}, {name: shm, emptyDir: {medium: Memory}}]
---
# A server that is spread over zones, with an init container and a sidecar.
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: ScheduleAnyway
    labelSelector: {matchLabels: {app.kubernetes.io/name: APP}}
initContainers:
  - name: fetch
    image: example/fetch:1
    args: [s3://models/APP, /repository]
    volumeMounts: [{name: repository, mountPath: /repository}]
containers:
  - name: triton
    image: nvcr.io/nvidia/tritonserver:24.08-py3
    args: [tritonserver, --model-repository=/repository, --exit-on-error=false]
    ports: [{name: http, containerPort: 8000}, {name: grpc, containerPort: 8001}]
    resources: {limits: {nvidia.com/gpu: 1, cpu: 4, memory: 16Gi}}
    volumeMounts: [{name: repository, mountPath: /repository}]
  - name: proxy
    image: example/proxy:2
    resources: {requests: {cpu: 100m, memory: 128Mi}}
volumes: [{name: repository, emptyDir: {}}]
---
# A server that asks for local disk.
containers:
  - name: tgi
    image: ghcr.io/huggingface/text-generation-inference:2.4.0
    env:
      - {name: MODEL_ID, value: google/gemma-2-2b-it}
      - {name: NUM_SHARD, value: "1"}
      - {name: PORT, value: "8080"}
    resources: {limits: {nvidia.com/gpu: 1, cpu: 2, memory: 12Gi, ephemeral-storage: 20Gi}}
    volumeMounts: [{name: shm, mountPath: /dev/shm}]
volumes: [{name: shm, emptyDir: {medium: Memory}}]
---
# A server that prefers one zone.
affinity:
  nodeAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 50
        preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [zone-1]}]}
containers:
  - name: ollama
    image: ollama/ollama:0.6.5
    env: [{name: OLLAMA_KEEP_ALIVE, value: 24h}]
    resources: {limits: {nvidia.com/gpu: 1, cpu: 2, memory: 16Gi}}
    lifecycle: {postStart: {exec: {command: [/bin/sh, -c, "ollama pull llama3.2:3b"]}}}
---
# A notebook with its home on a volume.
containers:
  - name: notebook
    image: quay.io/jupyter/pytorch-notebook:cuda12-2024-10-14
    args: [start-notebook.py, --ServerApp.base_url=/notebook/APP]
    resources: {limits: {nvidia.com/gpu: 1, cpu: 4, memory: 16Gi}}
    volumeMounts: [{name: home, mountPath: /home/jovyan}]
volumes: [{name: home, persistentVolumeClaim: {claimName: CLAIM}}]
