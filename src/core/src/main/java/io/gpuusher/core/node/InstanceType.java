package io.gpuusher.core.node;

import io.gpuusher.core.text.DataFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A cloud's GPU instance type, with the labels by which a Karpenter NodePool selects it.
 *
 * @param cpus its vCPUs, or zero if they are unknown
 */
public record InstanceType(Map<String, String> labels, long gpus, long cpus) {
  public static final String LABEL = "node.kubernetes.io/instance-type";

  /** The API groups of the node classes whose instance types are known. */
  public static final List<String> PROVIDERS =
      List.of("karpenter.azure.com", "eks.amazonaws.com", "karpenter.k8s.aws");

  private static final Pattern AWS = Pattern.compile("(([a-z]+)(\\d+)[a-z0-9-]*)\\.(\\w+)");
  private static final Pattern AWS_SIZE = Pattern.compile("(\\d{0,3})xlarge");
  private static final Pattern AZURE_SIZE = Pattern.compile("Standard_[A-Z]+(\\d{1,4}).*");

  /** Karpenter counts no GPU on these families, which have a fraction of one. */
  private static final Set<String> UNCOUNTED_FAMILIES = Set.of("g6f", "gr6f");

  private static final Pattern ARM = Pattern.compile("g5g\\..*|.*_GB\\d+_.*");
  private static final List<List<String>> COUNTS =
      DataFile.rows(InstanceType.class, "instance-gpus.txt");
  private static final List<List<String>> EC2_MEMORY =
      DataFile.rows(InstanceType.class, "instance-gpu-memory.txt");

  /**
   * Returns the known instance types of the cloud provider whose Karpenter node classes have this
   * API group.
   */
  public static List<InstanceType> of(String group, Catalogue catalogue) {
    return catalogue.factsByLabel().keySet().stream()
        .filter(label -> label.key().equals(LABEL))
        .filter(
            label ->
                switch (group) {
                  case "karpenter.k8s.aws", "eks.amazonaws.com" ->
                      AWS.matcher(label.value()).matches();
                  case "karpenter.azure.com" -> label.value().startsWith("Standard_");
                  default -> false;
                })
        .filter(label -> !isUncounted(label.value()))
        .map(label -> describe(label, group, catalogue))
        .toList();
  }

  /**
   * Returns the number of GPUs of an instance type of the catalogue. A type that the table does not
   * list has one.
   */
  public static long gpusOf(String name) {
    return COUNTS.stream()
        .filter(row -> name.matches(row.get(1).replace(' ', '|')))
        .mapToLong(row -> Long.parseLong(row.get(0)))
        .findFirst()
        .orElse(1);
  }

  /** Returns whether Karpenter counts no GPU on this type, and so never buys it for a GPU pod. */
  public static boolean isUncounted(String name) {
    return UNCOUNTED_FAMILIES.contains(name.split("\\.", -1)[0]);
  }

  private static InstanceType describe(
      Catalogue.ModelLabel type, String group, Catalogue catalogue) {
    String name = type.value();
    String gpus = String.valueOf(gpusOf(name));
    Map<String, String> labels = new HashMap<>();
    labels.put(LABEL, name);
    labels.put(Node.ARCHITECTURE_LABEL, ARM.matcher(name).matches() ? "arm64" : "amd64");
    Matcher aws = AWS.matcher(name);
    String prefix = group + (aws.matches() ? "/instance-" : "/sku-");
    if (aws.matches()) {
      labels.put(prefix + "family", aws.group(1));
      labels.put(prefix + "category", aws.group(2));
      labels.put(prefix + "generation", aws.group(3));
      labels.put(prefix + "size", aws.group(4));
    } else {
      labels.put(prefix + "family", "N");
      labels.put(prefix + "name", name);
    }
    long cpus = cpusOf(name);
    if (cpus > 0) {
      labels.put(prefix + "cpu", String.valueOf(cpus));
    }
    labels.put(prefix + "gpu-count", gpus);
    labels.put(prefix + "gpu-manufacturer", "nvidia");
    String model = type.model().replace(" vGPU", "") + " ";
    catalogue.factsByLabel().keySet().stream()
        .filter(it -> it.key().equals(prefix + "gpu-name"))
        .filter(it -> model.startsWith(it.model().replace(" vGPU", "") + " "))
        .forEach(it -> labels.put(it.key(), it.value()));
    MemoryRange memory = catalogue.match(type.model()).facts().memory();
    if (memory != null && aws.matches()) {
      labels.put(
          prefix + "gpu-memory",
          EC2_MEMORY.stream()
              .filter(row -> DataFile.words(row.get(1)).contains(aws.group(1)))
              .map(row -> row.get(0))
              .findFirst()
              .orElse(String.valueOf(memory.mostMiB())));
    }
    return new InstanceType(Map.copyOf(labels), Long.parseLong(gpus), cpus);
  }

  /** Returns the vCPUs that the type's name implies, or zero, as for EC2's bare metal. */
  private static long cpusOf(String name) {
    Matcher azure = AZURE_SIZE.matcher(name);
    if (azure.matches()) {
      return Long.parseLong(azure.group(1));
    }
    Matcher aws = AWS_SIZE.matcher(name.substring(name.indexOf('.') + 1));
    if (!aws.matches()) {
      return 0;
    }
    return 4 * (aws.group(1).isEmpty() ? 1 : Long.parseLong(aws.group(1)));
  }
}
