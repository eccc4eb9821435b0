package io.gpuusher.agent;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Runs nvidia-smi with a timeout, one process at a time. This class is not thread-safe. */
final class NvidiaSmi {
  private static final int MAX_OUTPUT_BYTES = 2 << 20;
  private static final ProcessOutput HUNG = new ProcessOutput(ProcessOutput.End.HUNG, -1, "");

  private final String program;
  private final Duration timeout;
  private @Nullable Process last;

  NvidiaSmi(String program, Duration timeout) {
    this.program = program;
    this.timeout = timeout;
  }

  ProcessOutput run(String... arguments) throws InterruptedException {
    // A process that is stuck in the driver survives SIGKILL. No other is started until it has
    // ended, since they would all get stuck too.
    if (last != null && !last.waitFor(1, TimeUnit.SECONDS)) {
      return HUNG;
    }
    var command = new ArrayList<>(List.of(program));
    command.addAll(List.of(arguments));
    try {
      last = new ProcessBuilder(command).redirectErrorStream(true).start();
    } catch (IOException e) {
      return new ProcessOutput(ProcessOutput.End.NOT_STARTED, -1, String.valueOf(e.getMessage()));
    }
    return finish(last);
  }

  private ProcessOutput finish(Process process) throws InterruptedException {
    var output = new FutureTask<>(() -> read(process));
    var reader = new Thread(output, "nvidia-smi-output");
    reader.setDaemon(true);
    reader.start();
    try {
      return output.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      return HUNG;
    } catch (ExecutionException e) {
      return ProcessOutput.exited(-1, "its output cannot be read");
    } finally {
      if (process.isAlive()) {
        List<ProcessHandle> children = process.descendants().toList();
        process.toHandle().destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  private static ProcessOutput read(Process process) throws IOException, InterruptedException {
    process.getOutputStream().close();
    String text;
    try (InputStream stream = process.getInputStream()) {
      text = new String(stream.readNBytes(MAX_OUTPUT_BYTES), UTF_8);
    }
    return ProcessOutput.exited(process.waitFor(), text);
  }
}
