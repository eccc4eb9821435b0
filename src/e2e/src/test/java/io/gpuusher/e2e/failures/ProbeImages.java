package io.gpuusher.e2e.failures;

import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.NodeImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** Images for the probe, made of this machine's Python. */
final class ProbeImages {
  static final String WITHOUT_DRIVER = "localhost/python:1";
  static final String WITH_DRIVER = "localhost/python-and-libcuda:1";

  private static final Duration LIMIT = Duration.ofMinutes(1);
  private static final Pattern PATH = Pattern.compile("(?m)(?<=^|\\s)/\\S+(?<!:)(?=\\s|$)");

  private static final String FILES_OF_PYTHON =
      """
      import ctypes, encodings.ascii, os, site, sys
      print(sys.executable, *filter(None, (getattr(it, '__file__', None) for it in sys.modules.values())))
      """;

  /** The source of a fake libcuda with one GPU, on which every call succeeds. */
  private static final String LIBCUDA =
      """
      int cuInit(int flags) { return 0; }
      int cuDeviceGetCount(int *count) { *count = 1; return 0; }
      int cuDeviceGet(int *device, int index) { return 0; }
      int cuDevicePrimaryCtxRetain(void **context, int device) { return 0; }
      """;

  private ProbeImages() {}

  static List<NodeImage> build(Path folder) throws IOException {
    List<String> python = pathsIn(Command.of("python3", "-IS", "-c", FILES_OF_PYTHON));
    Map<String, Path> files = new HashMap<>();
    for (String file : python) {
      files.put(file, Path.of(file));
      if (!file.endsWith(".py")) {
        pathsIn(Command.of("ldd", file)).forEach(it -> files.put(it, Path.of(it)));
      }
    }
    String bin = String.valueOf(Path.of(python.get(0)).getParent());
    var plain = new NodeImage(WITHOUT_DRIVER, Map.copyOf(files), bin);

    Path library = folder.resolve("libcuda.so.1");
    Path source = Files.writeString(folder.resolve("libcuda.c"), LIBCUDA);
    Command.of("cc", "-shared", "-fPIC", "-o", library, source).run(LIMIT).orThrow();
    files.put("/usr/local/nvidia/lib64/libcuda.so.1", library);
    return List.of(plain, new NodeImage(WITH_DRIVER, files, bin));
  }

  private static List<String> pathsIn(Command printing) {
    return PATH.matcher(printing.run(LIMIT).orThrow()).results().map(it -> it.group()).toList();
  }
}
