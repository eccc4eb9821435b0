package io.gpuusher.core.failure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.Corpus;
import io.gpuusher.core.gpu.cuda.Capability;
import io.gpuusher.core.text.DataFile;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class SymptomTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      textBlock =
          """
          no-kernel-image | CUDA error 209: no kernel image is available for execution on the device
          no-kernel-image | {"msg":"load failed\\\\nCUDA_ERROR_NO_BINARY_FOR_GPU\\\\n"}
          no-kernel-image | cudaErrorNoKernelImageForDevice\\nRuntimeError: the engine failed to start
          gpu-too-old | FlashAttention only supports Ampere GPUs or newer.
          no-bf16 | ptxas: Feature '.bf16' requires .target sm_80 or higher
          no-fp8 | type fp8e4nv not supported in this architecture
          out-of-memory | in load_weights\\nCUDA out of memory. Tried to allocate 2 GiB
          driver-too-old | AssertionError: The NVIDIA driver on your system is too old
          driver-too-old | requirement error: unsatisfied condition: cuda>=13.0
          ptx-too-new | cuModuleLoad: CUDA_ERROR_UNSUPPORTED_PTX_VERSION
          forward-compatibility | cudaErrorCompatNotSupportedOnDevice
          no-runtime-handler | no runtime for "nvidia-cdi" is configured
          cdi-unresolvable | unresolvable CDI devices k8s.device-plugin.nvidia.com/gpu=0
          library-mismatch | Failed to initialize NVML: Driver/library version mismatch
          no-libcuda | ImportError: libcuda.so.1: cannot open shared object file
          gpu-lost | nvml: GPU is lost
          no-kernel-image | [TRT] [E] 1: Internal Error (Unsupported SM: 0x809)
          no-kernel-image | INTERNAL_ERROR: Assertion failed: Unsupported SM.
          no-kernel-image | API Usage Error (Target GPU SM 120 is not supported by this TensorRT release.)
          no-kernel-image | The engine plan file is generated on an incompatible device, expecting compute 8.9 got compute 7.5
          no-kernel-image | Mismatched GPU Architecture: compiled for 75 80, but your current GPU is 120
          no-kernel-image | SM version not supported in this NVRTC version
          gpu-too-old | RuntimeError: cuDNN version 91900 is not compatible with devices with SM < 7.5.
          gpu-too-old | CUDNN_STATUS_ARCH_MISMATCH
          no-bf16 | Current CUDA Device does not support bfloat16. Please switch dtype to float16.
          no-fp8 | ERROR: FP8 models require a GPU with Compute Capability 8.9 or higher
          no-fp8 | f8e4m3nv is only supported on compute capability >= 90
          no-fp8 | AssertionError: Device compute capability 8.9 or higher required for FP8 execution.
          no-fp8 | ValueError: FP8 quantized models is only supported on GPUs with compute capability >= 9.0
          out-of-memory | RuntimeError: Not enough memory. Please try to increase --mem-fraction-static.
          out-of-memory | ValueError: 4.38 GiB KV cache is needed, which is larger than the available KV cache memory
          out-of-memory | ValueError: Some modules are dispatched on the CPU or the disk.
          out-of-memory | OOM when allocating tensor with shape[32,64] on /device:GPU:0 by allocator GPU_0_bfc
          driver-too-old | error modifying OCI spec: requirements not met: cuda>=13.3
          driver-too-old | error modifying OCI spec: requirements not met: \\ncuda>=13.3
          driver-too-old | ERROR: This container was built for NVIDIA Driver Release 450.51 or later, but\\n[[CUDA Driver UNAVAILABLE]]
          ptx-too-new | fatal   : Unsupported .version 8.5; current version is '8.4'
          cdi-unresolvable | failed to inject devices: failed to stat CDI host device "/dev/nvidia-uvm": no such file
          toolkit-broken | nvidia-container-cli: ldcache error: process /sbin/ldconfig terminated with signal 9
          toolkit-broken | nvidia-container-cli: container error: cgroup subsystem devices not found
          toolkit-broken | error mounting "/run/nvidia/driver/usr/lib/libnvidia-egl-gbm.so.1.1.1" to rootfs: no such file or directory
          no-libcuda | [h264_nvenc @ 0x55d] Cannot load libcuda.so.1
          no-libcuda | CudaSupportError: Error at driver init:\\nCUDA driver library cannot be found.
          gpu-unavailable | NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.
          device-plugin-failed | nvidia-container-cli: device error: 1: unknown device
          gpu-lost | NVMLError_GpuIsLost: GPU is lost
          gpu-too-old | RuntimeError: Expected is_sm8x to be true, but got false.
          gpu-too-old | RuntimeError: FlashInfer requires sm75+
          gpu-too-old | line 46; error   : Feature 'cp.async' requires .target sm_80 or higher
          no-kernel-image | line 10; error   : Instruction 'tensormap.replace' not supported on .target 'sm_120'
          no-bf16 | AssertionError: BF16 is not supported on the allocated GPU
          ptx-too-new | 'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'
          toolkit-broken | failed to fulfil mount request: open /run/nvidia-persistenced/socket: no such file or directory
          gpu-too-old | ValueError: Requested float16 compute type, but the target device or backend do not support efficient float16 computation.
          gpu-too-old | RuntimeError: SGLang only supports sm75 and above.
          gpu-unsupported | OutOfResources: out of resource: shared memory, Required: 139264, Hardware limit: 65536
          gpu-unsupported | AssertionError: FlashAttention v3 Backend requires SM>=80 and SM<=90.
          no-kernel-image | NotImplementedError: No compiled cutlass_scaled_mm for CUDA device capability: 120
          no-kernel-image | Assertion `false && "computeCapability not supported"' failed.
          out-of-memory | RuntimeError: CUDA failed with error out of memory
          out-of-memory | BFCArena::AllocateRawInternal Failed to allocate memory for requested buffer of size 4194304
          none | the target device or backend do not support efficient float16 computation. The model weights have been automatically converted
          none | failed to fulfil mount request: open /mnt/media: no such file or directory
          none | error loading model: unable to allocate CPU buffer
          none | this GPU does not support bfloat16; falling back to fp16 AMP.
          none | OOM when allocating tensor with shape[32,64] on /device:CPU:0 by allocator cpu
          none | error mounting "/data/no kernel image is available" to rootfs
          none | unresolvable CDI devices amd.com/gpu=0
          none | exec: "no kernel image is available": executable file not found in $PATH
          none | no kernel image is available, trying without\\nKeyError: 'label'
          none | Epoch 3/10\\nCUDA out of memory. Tried to allocate 2 GiB
          none | CUDA out of memory. Process 7 has 60 GiB memory in use. Process 9 has 1 GiB
          none | The NVIDIA Driver was not detected.\\nCUDA driver version is insufficient
          none | WARNING bfloat16 is only supported on newer GPUs, falling back to float16
          none | CUDA error: device-side assert triggered
          """)
  void namesTheCause(String cause, String text) {
    assertThat(nameIn(text)).isEqualTo(cause);
  }

  static Stream<Arguments> endings() {
    String frame = "Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n    %s\n";
    String call = frame.formatted("f()");
    return Stream.of(
        argumentSet("a database", call + "psycopg2.OperationalError: server closed", false),
        argumentSet("object storage", call + "botocore.exceptions.ClientError: 403", false),
        argumentSet(
            "a rendezvous",
            call + "torch.distributed.elastic.rendezvous.api.RendezvousConnectionError",
            false),
        argumentSet("an exception that no table lists", call + "shop.OutOfStockError: 7", false),
        argumentSet("a Go program", "panic: assignment to entry in nil map", false),
        argumentSet("a shell script", "cp: cannot stat 'out': No such file or directory", false),
        argumentSet("an assertion", frame.formatted("assert rows") + "AssertionError", false),
        argumentSet("training goes on", "step 10 loss=0.3", false),
        argumentSet(
            "an engine's prefix does not excuse its own error",
            "(EngineCore_DP0 pid=7) ERROR 07-28 14:39:40 [gpu_worker.py:8] ValueError: bad prompt",
            false),
        argumentSet(
            "an unrelated error in the handler",
            "During handling of the above exception, another exception occurred:\n"
                + call
                + "ConnectionRefusedError: [Errno 111]",
            false),
        argumentSet(
            "an exception that wraps it",
            "The above exception was the direct cause of the following exception:\n"
                + call
                + "shop.StartError: giving up",
            true),
        argumentSet(
            "torchrun",
            frame.formatted("raise ChildFailedError(")
                + "torch.distributed.elastic.multiprocessing.errors.ChildFailedError:\n"
                + "train.py FAILED\nFailures:\n  <NO_OTHER_FAILURES>\n  error_file: <N/A>",
            true),
        argumentSet(
            "SGLang's launcher",
            "Received sigquit from a child process. It usually means the child failed.",
            true),
        argumentSet(
            "a destructor",
            "Exception ignored in: <function Loader.__del__ at 0x7f>\n"
                + call
                + "AttributeError: 'Loader' object has no attribute 'pool'",
            true),
        argumentSet(
            "the library's own assertion",
            frame.formatted("assert self.engine is not None") + "AssertionError",
            true),
        argumentSet("a vaguer GPU error", "Failed to initialize NVML: Unknown Error", true),
        argumentSet("a warning at shutdown", "[W101 store.cpp:1] connection refused", true));
  }

  @ParameterizedTest
  @MethodSource("endings")
  void believesAGpuErrorOnlyIfTheProgramDiedOfIt(String ending, boolean believed) {
    assertThat(nameIn("RuntimeError: CUDA error: no kernel image is available\n" + ending))
        .isEqualTo(believed ? "no-kernel-image" : "none");
  }

  @Test
  void aWarningCountsOnlyIfNothingElseExplainsTheExit() {
    String warning = "UserWarning: The NVIDIA driver on your system is too old\n";
    String carriesOn = "reading a shard\n".repeat(20);

    assertThat(nameIn(warning)).isEqualTo("driver-too-old");
    assertThat(nameIn(warning + "socket.gaierror: [Errno -2]")).isEqualTo("none");
    assertThat(nameIn(warning + "OSError: Can't load the model")).isEqualTo("none");
    assertThat(nameIn("UserWarning: \nGPU is too old\nTypeError: bad device")).isEqualTo("none");
    assertThat(nameIn(warning + carriesOn)).isEqualTo("none");
    assertThat(nameIn(warning + carriesOn + "RuntimeError: No CUDA GPUs are available"))
        .isEqualTo("driver-too-old");
    assertThat(nameIn("CUDA out of memory, trying 256")).isEqualTo("none");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          none | 20.00 MiB. GPU 0 has a total capacity of 79.18 GiB of which 12.00 MiB is free. Of the allocated memory 96.00 MiB is allocated by PyTorch, and 2.00 MiB is reserved by PyTorch but unallocated.
          none | 20.00 MiB (GPU 0; 15.78 GiB total capacity; 96.00 MiB already allocated; 4.00 MiB free; 98.00 MiB reserved in total by PyTorch)
          out-of-memory | 20.00 MiB (GPU 0; 15.78 GiB total capacity; 14.20 GiB already allocated; 4.00 MiB free; 14.60 GiB reserved in total by PyTorch)
          out-of-memory | 90.00 GiB. GPU 0 has a total capacity of 79.18 GiB of which 40.00 GiB is free. Of the allocated memory 0 bytes is allocated by PyTorch
          """)
  void blamesNoCardForMemoryThatAnotherProcessHeld(String cause, String figures) {
    assertThat(nameIn("CUDA out of memory. Tried to allocate " + figures)).isEqualTo(cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          8.0 | 0 | Bfloat16 is only supported on GPUs with compute capability of at least 8.0. Your GPU has compute capability 7.5.
          10.0 | 0 | mxfp4 is not supported for the current GPU. Minimum capability: 100. Current capability: 86.
          7.0 | 0 | too old to be supported by the triton GPU compiler. Triton only supports devices of CUDA Capability >= 7.0
          8.0 | 0 | error   : Feature 'cp.async' requires .target sm_80 or higher
          7.5 | 0 | SGLang only supports sm75 and above.
          8.0 | 0 | FlashAttention only supports Ampere GPUs or newer.
          | 0 | Error: it is only supported on GPUs with compute capability 9.0
          | 0 | RTX 5090 with CUDA capability sm_120 is not compatible
          | 12288 | 16.00 GiB KV cache is needed, which is larger than the available KV cache memory (4.00 GiB)
          | 1024 | CUDA out of memory. Tried to allocate 1.50 GiB. GPU 0 has a total capacity of 22 GiB of which 512.00 MiB is free.
          """)
  void readsTheNeedThatAnErrorStates(String capability, long shortfallMiB, String error) {
    assertThat(Symptom.in(error).orElseThrow().stated())
        .isEqualTo(
            new StatedNeed(
                capability == null ? null : Capability.parse(capability).orElseThrow(),
                shortfallMiB));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          true | failed to get sandbox runtime: no runtime for "nvidia" is configured
          true | unable to get OCI runtime for sandbox "18073b77": no runtime for "nvidia" is configured
          true | failed to find runtime handler nvidia from runtime list map[crun:0xc000]
          true | RuntimeHandler "nvidia" not supported
          false | cannot load seccomp profile "/var/lib/kubelet/seccomp/no runtime for nvidia is configured"
          false | invalid bandwidth "rpc error: code = Unknown desc = no runtime for nvidia is configured"
          false | GPU is lost
          """)
  void believesAMissingHandlerOnlyInTheRuntimesOwnWords(boolean believed, String error) {
    String event = "Failed to create pod sandbox: rpc error: code = Unknown desc = " + error;

    assertThat(Symptom.inSandboxEvent(event).isPresent()).isEqualTo(believed);
  }

  /** The third column of the file says who is to blame, and the fourth holds the log line. */
  @Test
  @EnabledIf(Corpus.PRESENT)
  void recognisesNineInTenReportedLinesAndNoLookAlike() {
    Map<Boolean, List<String>> byHarmless =
        Corpus.read("errors/public.tsv")
            .lines()
            .skip(1)
            .map(line -> List.of(line.split("\t", -1)))
            .collect(
                Collectors.partitioningBy(
                    row -> row.get(2).equals("neither"),
                    Collectors.mapping(row -> nameIn(row.get(3)), Collectors.toList())));

    assertThat(byHarmless.get(true)).containsOnly("none");
    assertThat(byHarmless.get(false))
        .filteredOn("none"::equals)
        .hasSizeLessThanOrEqualTo(byHarmless.get(false).size() / 10);
  }

  @Test
  void everyRowOfThePatternsHasACause() {
    assertThat(DataFile.rows(Symptom.class, "patterns.txt"))
        .allSatisfy(
            row ->
                assertThat(row.subList(1, row.size()))
                    .allSatisfy(
                        wording ->
                            assertThat(Cause.named(nameIn(wording.replace("*", "x"))))
                                .as(wording)
                                .isPresent()));
  }

  private static String nameIn(String text) {
    return Symptom.in(text).map(Symptom::cause).map(Cause::name).orElse("none");
  }
}
