package io.gpuusher.agent;

import io.gpuusher.core.text.Text;
import java.util.Optional;

/** How a run of nvidia-smi ended, and what it printed on stdout and stderr. */
record ProcessOutput(End end, int exitCode, String text) {
  enum End {
    EXITED,
    HUNG,
    NOT_STARTED
  }

  static ProcessOutput exited(int code, String text) {
    return new ProcessOutput(End.EXITED, code, text);
  }

  Optional<String> textIfSuccessful() {
    return end == End.EXITED && exitCode == 0 ? Optional.of(text) : Optional.empty();
  }

  /**
   * Returns whether nvidia-smi may have failed to reach the driver at all. A hang, or an error
   * about one GPU, proves that it did reach the driver.
   */
  boolean mayLackAccess() {
    GpuTable table = GpuTable.parse(text);
    return end != End.HUNG && table.gpus().isEmpty() && table.unreachable() == 0;
  }

  /**
   * Describes why the run listed no GPU. The text goes into the Node's annotation, so it must not
   * vary between runs that fail alike: each change would cause a write.
   */
  String failure() {
    return switch (end) {
      case HUNG -> "nvidia-smi hangs";
      case NOT_STARTED -> "nvidia-smi cannot be started";
      case EXITED ->
          (exitCode == 0 ? "nvidia-smi lists no GPU" : "nvidia-smi fails with code " + exitCode)
              + text.strip()
                  .lines()
                  .findFirst()
                  .map(line -> ": " + Text.plain(line, 120))
                  .orElse("");
    };
  }
}
