package io.gpuusher.sandbox;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/**
 * Kills a child process or deletes a folder after this JVM has died without cleaning up. A small
 * shell waits on a pipe from this JVM, and the kernel closes that pipe however the JVM ends, even
 * by SIGKILL.
 */
final class Guard {
  private final Process shell;

  private Guard(String cleanup, String argument) {
    String script = "trap '' INT TERM HUP; read -r _ || { " + cleanup + "; }";
    try {
      shell =
          new ProcessBuilder("/bin/sh", "-c", script, "sandbox-guard", argument)
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    } catch (IOException e) {
      throw new SandboxException("the sandbox needs /bin/sh", e);
    }
  }

  static Guard killing(long pid) {
    return new Guard("kill -KILL \"$1\"", Long.toString(pid));
  }

  /**
   * Returns a guard that deletes the folder. It pauses first, so that the other guards can kill the
   * processes that still write there.
   */
  static Guard deleting(Path folder) {
    return new Guard("sleep 1; rm -rf -- \"$1\"", folder.toString());
  }

  void dismiss() {
    shell.destroyForcibly().onExit().join();
  }
}
