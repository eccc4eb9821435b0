package io.gpuusher.insight.doctor;

import io.gpuusher.core.node.Availability;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Device;
import io.gpuusher.core.node.GpuFacts;
import io.gpuusher.core.node.InstanceType;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.Sharing;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Phrases;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import java.util.ArrayList;
import java.util.List;

/**
 * The doctor's checks for faults of one GPU node: its kubelet, devices, driver upgrade and
 * container runtime. {@link NodeSetup} checks the node's configuration.
 */
record NodeHealth(Node node, FindingCollector findings) {
  /**
   * Runs the checks. {@code handler} is the handler of the configured RuntimeClass, or empty if
   * there is no such class.
   */
  void check(String handler, Catalogue catalogue) {
    if (Availability.of(node) == Availability.NOT_READY) {
      findings.add(
          Code.NODE_NOT_READY,
          Severity.ERROR,
          node,
          "a kubelet that is not ready, so no GPU there can be used",
          "see the conditions in kubectl describe node, and the kubelet's log");
    }
    devices();
    missingGpus(catalogue);
    checkDriverAndRuntime(handler);
    if (node.devices().stream().anyMatch(it -> Boolean.FALSE.equals(it.persistenceMode()))) {
      findings.add(
          Code.PERSISTENCE_MODE_OFF,
          Severity.NOTE,
          node,
          "GPUs without persistence mode, so a pod on an idle GPU waits for the driver to initialize",
          "run nvidia-persistenced on the node, or nvidia-smi -pm 1 until its next boot");
    }
  }

  /**
   * Compares the node's GPU count with that of its cloud instance type. A GPU that was already dead
   * at boot is missing from both the node's capacity and its labels, so nothing else shows the
   * loss.
   */
  private void missingGpus(Catalogue catalogue) {
    String type = node.labels().getOrDefault(InstanceType.LABEL, "");
    long whole = node.allocatable().gpus(GpuResources.WHOLE);
    boolean countsCards =
        whole > 0
            && whole == node.allocatable().totalGpus()
            && node.facts().sharingOf(GpuResources.WHOLE) == Sharing.NONE;
    long found = whole + node.facts().withdrawn();
    if (countsCards && catalogue.knowsInstanceType(type) && found < InstanceType.gpusOf(type)) {
      findings.add(
          Code.GPUS_MISSING,
          Severity.WARNING,
          node,
          "only %d of the %d GPUs of a %s, so a pod that asks for all of them cannot go there"
              .formatted(found, InstanceType.gpusOf(type), type),
          "compare nvidia-smi with lspci on the node, then reboot or replace it");
    }
  }

  private void devices() {
    List<Device> bad = node.devices().stream().filter(it -> it.lost() || !it.healthy()).toList();
    if (bad.isEmpty()) {
      if (node.facts().withdrawn() > 0 && node.allocatable().totalGpus() > 0) {
        findings.add(
            Code.GPU_WITHDRAWN,
            Severity.WARNING,
            node,
            "GPUs that the device plugin has withdrawn as unhealthy",
            "see the device plugin's log and dmesg on the node, then reset or replace the GPU");
      }
      return;
    }
    boolean closed = !node.facts().unhealthy().isEmpty();
    List<String> details = new ArrayList<>();
    for (Device device : bad) {
      String problem = device.problem().isEmpty() ? "unhealthy" : device.problem();
      String holder = device.isFree() ? "" : ", held by " + device.pod();
      details.add("GPU " + device.index() + holder + ": " + problem);
    }
    findings.add(
        Finding.of(
                Code.GPU_UNHEALTHY,
                closed ? Severity.ERROR : Severity.WARNING,
                closed
                    ? "1 node has " + node.facts().unhealthy() + ", so GPU pods are kept off it"
                    : node.facts().slices().isEmpty()
                        ? "1 node has a faulty GPU in use, and will be closed once that GPU is free"
                        : "1 node has a faulty or tainted DRA device",
                "see nvidia-smi and dmesg on the node, then drain it and reset or replace the GPU",
                List.of(node.name()))
            .because(details));
  }

  private void checkDriverAndRuntime(String handler) {
    GpuFacts facts = node.facts();
    if (!facts.upgrade().isEmpty()) {
      boolean failed = facts.upgradeFailed();
      findings.add(
          Code.DRIVER_UPGRADING,
          failed ? Severity.ERROR : Severity.NOTE,
          node,
          failed ? "a driver upgrade that failed" : "a driver upgrade under way",
          failed ? "see the log of the node's driver pod" : "wait for the upgrade to finish");
    } else if (node.allocatable().totalGpus() == 0 && facts.slices().isEmpty()) {
      boolean badMig = Phrases.orUnknown(facts.model()).endsWith("-MIG-INVALID");
      findings.add(
          Code.NO_ALLOCATABLE_GPUS,
          Severity.ERROR,
          node,
          "GPUs, but none allocatable" + (badMig ? ": their MIG layout is invalid" : ""),
          badMig
              ? "give every GPU of the node the same MIG profile, or use the mixed strategy"
              : "check that the device plugin or the DRA driver runs there and tolerates the node's taints, and see its log");
    }
    if (facts.lacksHandler(handler) && facts.slices().serveResource()) {
      findings.add(
          Code.RUNTIME_HANDLER_MISSING,
          Severity.ERROR,
          node,
          "no runtime handler " + handler + ", so a pod of its RuntimeClass cannot start there",
          "run nvidia-ctk runtime configure on the node, and restart its container runtime");
    }
  }
}
