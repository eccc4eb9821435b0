package io.gpuusher.core.workload.command;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.gpu.cuda.Version;
import java.util.List;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LaunchTest {
  private static final List<Launch.Variable> ENV =
      List.of(
          new Launch.Variable("ORG", "acme"),
          new Launch.Variable("MODEL", "$(ORG)/m-7b"),
          new Launch.Variable("SECRET", null),
          new Launch.Variable("MORE", "-tp 2 -q awq"));

  private static String read(Launch launch) {
    return (launch.engine() == null ? "-" : launch.engine().name())
        + " "
        + new TreeMap<>(launch.flags()).toString().replace(Launch.UNKNOWN, "?");
  }

  private static Launch script(String text) {
    return Launch.of(List.of("/bin/bash", "-euo", "pipefail", "-c"), List.of(text), ENV);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '~',
      textBlock =
          """
      vllm serve a/b --tensor_parallel_size=4 -pp 2                  ¦ vllm {MODEL=a/b, TENSOR=4, PIPELINE=2}
      exec python3 -u -m vllm.entrypoints.openai.api_server --model "$MODEL" ¦ vllm {MODEL=acme/m-7b}
      X=a/b; cd /app && CUDA_LAUNCH=1 /opt/bin/vllm serve ${X} $MORE ¦ vllm {MODEL=a/b, QUANTIZATION=awq, TENSOR=2}
      python -m sglang.launch_server --model-path $(MODEL) --mem-frac 0.8 ¦ sglang {MODEL=acme/m-7b, MEMORY_SHARE=0.8}
      uv run trtllm-serve serve a/b --tp_size 8 | tee log            ¦ trtllm {MODEL=a/b, TENSOR=8}
      sh -c 'vllm serve a/b --port $PORT'                            ¦ vllm {MODEL=a/b}
      vllm serve $SECRET -tp $(nproc)                                ¦ vllm {MODEL=?, TENSOR=?, HIDDEN=a variable}
      vllm serve a/b --trust-remote-code $EXTRA                      ¦ vllm {MODEL=a/b, HIDDEN=a variable}
      vllm serve a/b --config c.yaml                                 ¦ vllm {MODEL=a/b, HIDDEN=--config}
      if x; then vllm serve a/b; else vllm serve a/c; fi             ¦ vllm {MODEL=a/b, HIDDEN=a choice of commands}
      echo vllm serve a/b # vllm serve a/c                           ¦ - {}
      vllm serve a/b --help                                          ¦ - {}
      python benchmark_serving.py --model a/b --dtype bfloat16       ¦ - {}
      sleep infinity; vllm serve a/b                                 ¦ - {}
      vllm serve a/b --hf-overrides.num_hidden_layers 4              ¦ vllm {MODEL=a/b, RESIZED=, HIDDEN=--hf-overrides.num_hidden_layers}
      vllm serve s3://$SECRET/a/b --max-model-len -1 2>&1            ¦ vllm {MODEL=/a/b, CONTEXT_LENGTH=-1}
      ray start --head; vllm serve a/b                               ¦ vllm {MODEL=a/b, MULTI_NODE=}
      vllm bench serve                                               ¦ - {}
      torchrun --nproc_per_node=8 train.py --bf16 --tf32 False       ¦ training {PROCESSES=8, BF16=, TF32=False}
      """)
  void readsAScript(String text, String expected) {
    assertThat(read(script(text))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '~',
      textBlock =
          """
      cd /app && vllm serve a/b || true                       ¦ CERTAIN
      if x; then y; fi; vllm serve a/b                        ¦ CERTAIN
      x || y; vllm serve a/b                                  ¦ CERTAIN
      x || { y; exit 1; }⏎vllm serve a/b                      ¦ CERTAIN
      case $X in a) y;; *) z;; esac; vllm serve a/b           ¦ CERTAIN
      f() { y; }; (vllm serve a/b)                            ¦ CERTAIN
      cat <<'END' >x⏎it's text⏎END⏎vllm serve a/b             ¦ CERTAIN
      sleep infinity & vllm serve a/b                         ¦ CERTAIN
      until x; do sleep 1; done; vllm serve a/b --port ${P:-1} ¦ CERTAIN
      if x; then vllm serve a/b; fi                           ¦ MAY_NOT_RUN
      x || vllm serve a/b                                     ¦ MAY_NOT_RUN
      x ||⏎  vllm serve a/b                                   ¦ MAY_NOT_RUN
      x || { y; vllm serve a/b; }                             ¦ MAY_NOT_RUN
      x || sh -c 'vllm serve a/b'                             ¦ MAY_NOT_RUN
      [ -f x ] && vllm serve a/b                              ¦ MAY_NOT_RUN
      case $X in a) vllm serve a/b;; esac                     ¦ MAY_NOT_RUN
      f() { vllm serve a/b; }                                 ¦ MAY_NOT_RUN
      function f { vllm serve a/b; }                          ¦ MAY_NOT_RUN
      cat >x <<END⏎vllm serve a/b⏎END⏎sleep 9                 ¦ MAY_NOT_RUN
      M=a/c; if x; then M=a/b; fi; vllm serve $M              ¦ MAY_NOT_RUN
      vllm serve ${UNSET:-a/b}                                ¦ MAY_NOT_RUN
      """)
  void trustsOnlyACommandThatSurelyRuns(String text, Launch.Trust expected) {
    Launch launch = script(text.replace('⏎', '\n'));

    assertThat(launch.flags()).containsEntry(Flag.MODEL, "a/b");
    assertThat(launch.trust()).isEqualTo(expected);
  }

  @Test
  void passesAScriptsArgumentsOn() {
    List<String> arguments = List.of("--", "--model", "a/b", "--chat-template", "a b", "-tp", "2");

    assertThat(
            Stream.of("exec vllm serve \"$@\"", "shift; vllm serve \"$@\"")
                .map(text -> read(Launch.of(List.of("sh", "-c", text), arguments, ENV))))
        .containsExactly("vllm {MODEL=a/b, TENSOR=2}", "vllm {MODEL=?, HIDDEN=a variable}");
  }

  @Test
  void readsAnyScriptWithoutFailing() {
    List<String> pieces =
        List.of(
            "vllm serve a/b",
            "if",
            "fi",
            "{",
            "}",
            "(",
            ")",
            "<<E",
            "E",
            "\n",
            "||",
            "&&",
            ";",
            "&",
            "$@",
            "$1",
            "${",
            "$(",
            "'",
            "\"",
            "\\",
            "#",
            "function",
            "X=",
            "--config",
            "-tp",
            "sh -c",
            "uv",
            "python",
            "`",
            "exec");
    var random = new Random(25);
    for (int round = 0; round < 20_000; round++) {
      String text =
          random
              .ints(random.nextInt(12), 0, pieces.size())
              .mapToObj(pieces::get)
              .collect(joining(random.nextBoolean() ? " " : ""));

      assertThat(script(text).flags().values()).as(text).noneMatch(value -> value.contains("\1"));
    }
  }

  @Test
  void joinsLinesAsAShellAndAFoldedScalarLeaveThem() {
    assertThat(
            Stream.of("vllm serve a/b \\\n  -tp 2", "vllm serve a/b \\ -tp 2")
                .map(text -> read(script(text))))
        .containsOnly("vllm {MODEL=a/b, TENSOR=2}");
  }

  @Test
  void argumentsAloneBelongToTheImagesProgram() {
    Launch launch = Launch.of(List.of(), List.of("$(MODEL)", "--cpu-offload", "8"), ENV);

    assertThat(launch.usesEntrypoint()).isTrue();
    assertThat(read(launch)).isEqualTo("- {MODEL=acme/m-7b, OFFLOAD=8}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      pip install torch==2.2.2 torchvision                                       | torch 2.2 null
      python -m pip install 'torch==2.1.0+cu118'                                 | torch 2.1 11.8
      uv pip install torch --index-url=https://x.test/whl/cu126                  | torch null 12.6
      pip3 install torch --extra-index-url https://x.test/whl/cu121              | torch null null
      pip install torch==2.4.0 --index-url https://x.test/whl/cpu                | torch null null
      conda install -y pytorch==2.1.0 pytorch-cuda=12.1                          | torch 2.1 12.1
      pip install jax[cuda13]                                                    | jax null 13.0
      """)
  void readsWhatIsInstalled(String text, String expected) {
    assertThat(script(text).installs())
        .map(it -> it.name() + " " + it.version() + " " + it.cuda())
        .containsExactly(expected);
  }

  @Test
  void readsALineOfHistoryWithItsBuildArguments() {
    assertThat(
            Launch.installsOfHistory(
                "RUN |1 V=2.5.1 /bin/sh -c pip install torch==${V} # buildkit"))
        .extracting(Install::version)
        .containsExactly(Version.of(2, 5));
  }

  /** A parser with quadratic run time would take hours on any of these inputs. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "$(",
        "${",
        "'",
        "A=$A$A$MODEL;",
        "sh -c ",
        "--model ",
        "pip install torch;",
        "\\",
        "vllm serve x;",
        "$(MODEL)"
      })
  void aMebibyteOfAnythingLeavesLittleBehind(String piece) {
    assertThat(script(piece.repeat((1 << 20) / piece.length())).toString()).hasSizeLessThan(4096);
  }

  @Property(seed = "14", tries = 2000)
  void noLineIsAnError(@ForAll long seed) {
    var random = new Random(seed);
    List<String> pieces =
        List.of(
            "vllm", "serve", "pip", "install", "torch==", "sh", "-c", "--model", "-tp", "=", "$",
            "(", ")", "{", "'", "\"", "\\", " ", " ", " ", ";", "uv", "python", "-m", "2.1", "/",
            "#", "\n");
    String text =
        Stream.generate(() -> pieces.get(random.nextInt(pieces.size())))
            .limit(random.nextInt(24))
            .collect(joining());

    assertThat(Stream.of(script(text), Launch.of(List.of(), List.of(text.split(" ", -1)), ENV)))
        .allMatch(
            launch -> launch.flags().values().stream().allMatch(value -> value.length() <= 256));
  }
}
