package io.gpuusher.events.transition;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.cluster.decode.Decoders;
import io.gpuusher.cluster.decode.NeedsJson;
import io.gpuusher.cluster.decode.ResourceSlice;
import io.gpuusher.cluster.fleet.FleetAssembler;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.core.fleet.TrackedPod;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.read.Dimension;
import io.gpuusher.events.read.EventFilter;
import io.gpuusher.events.read.ReceivedEvent;
import io.gpuusher.events.read.Usage;
import io.gpuusher.events.read.UsageLines;
import io.gpuusher.events.read.UsageTally;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Documents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The bill of pods with DRA claims, from the cluster's objects to the sum. */
class ClaimedPodsTest {
  private static final Instant START = Instant.parse("2026-03-01T12:00:00Z");
  private static final Instant END = START.plusSeconds(10);
  private static final String GPU = "gpu.nvidia.com";
  private static final String NIC = "nic.example.com";

  private enum Phase {
    WAITING,
    RUNNING,
    FINISHED
  }

  private final Decoders readers = Decoders.defaults();
  private final Map<String, ReportedPod> reported = new HashMap<>();
  private final List<Event> events = new ArrayList<>();
  private FleetAssembler fleet;
  private boolean admitted;

  ClaimedPodsTest() {
    restart();
  }

  @Test
  void aClaimThatThreePodsSharedUnwatchedIsBilledOnce() {
    claim("team", GPU, 1);
    List.of("a", "b", "c").forEach(name -> see(name, "team", Phase.FINISHED));

    assertThat(bill()).isEqualTo(Map.of("T4", 10L));
    assertThat(releases()).hasSize(3).allMatch(it -> it.path("estimated").asBoolean());
  }

  @Test
  void aPodThatWasSeenSplitsItsDevicesWithOneThatWasNot() {
    claim("team", GPU, 2, "gpu-0", "gpu-1");
    see("seen", "team", Phase.RUNNING);
    restart();
    claim("team", GPU, 2);
    see("seen", "team", Phase.FINISHED);
    see("unseen", "team", Phase.FINISHED);

    assertThat(bill()).isEqualTo(Map.of("T4", 20L));
    assertThat(releases()).map(it -> it.path("estimated").asBoolean()).containsExactly(false, true);
  }

  @Test
  void aRunningPodIsNotReleasedWhileItsClaimCannotBeRead() {
    claim("own", GPU, 2, "gpu-0", "gpu-1");
    see("p", "own", Phase.RUNNING);
    restart();
    see("p", "own", Phase.RUNNING);

    assertThat(releases()).isEmpty();
    see("p", "own", Phase.FINISHED);
    assertThat(bill()).isEqualTo(Map.of("T4", 20L));
  }

  @Test
  void anAllocationThatArrivesAfterTheBindingCorrectsTheRelease() {
    claim("own", GPU, 1);
    see("p", "own", Phase.RUNNING);
    claim("own", GPU, 1, "gpu-0", "gpu-1");
    see("p", "own", Phase.RUNNING);
    see("p", "own", Phase.FINISHED);

    assertThat(bill()).isEqualTo(Map.of("T4", 20L));
    assertThat(releases()).singleElement().matches(it -> !it.path("estimated").asBoolean());
  }

  @Test
  void aPodWhoseClaimGetsAnotherKindOfDeviceHasItsLastEventAndNoBill() {
    template(GPU, 1, START);
    see("waited", "", Phase.WAITING);
    see("placed", "", Phase.RUNNING);
    claim("waited-gpu", GPU, 1, "nic-0");
    claim("placed-gpu", GPU, 1, "nic-1");
    List.of("waited", "placed").forEach(name -> see(name, "", Phase.RUNNING));
    restart();
    template(GPU, 1, START);
    List.of("waited", "placed").forEach(name -> see(name, "", Phase.FINISHED));

    assertThat(events)
        .map(it -> it.key() + " " + it.type().shortName())
        .containsExactly(
            "waited pod.observed",
            "placed pod.observed",
            "placed pod.placed",
            "waited pod.cancelled",
            "placed pod.released");
    assertThat(bill()).isEqualTo(Map.of("T4", 0L));
  }

  @Test
  void sharesOfADeviceAreBilledAsTheirPartOfIt() {
    Map.of("quarter", "memory: 4Gi", "half", "memory: 1Gi, gpu.nvidia.com/shares: '2'")
        .forEach((name, consumed) -> share(name, "gpu-2", consumed));
    assertThat(bill()).isEqualTo(Map.of("L4", 3L + 5L));

    List.of("a", "b", "c").forEach(name -> share(name, "gpu-3", ""));
    assertThat(bill()).containsEntry("A10", 10L);
  }

  @Test
  void aPartitionIsNeverBilledAsTheCardThatItOverlaps() {
    claim("seen", "mig.nvidia.com", 1, "gpu-0-mig");
    see("a", "seen", Phase.RUNNING);
    see("a", "seen", Phase.FINISHED);
    claim("unseen", "mig.nvidia.com", 1);
    see("b", "unseen", Phase.FINISHED);

    assertThat(bill()).isEqualTo(Map.of("T4 MIG 1g.5gb", 20L));
    assertThat(releases()).allMatch(it -> it.path("sharing").asString().equals("mig"));
  }

  /** Every combination of what was seen of a pod, and of what became of its template since. */
  @Test
  void noPodIsBilledTooMuchAndEveryShortBillIsMarked() {
    Map<String, Runnable> fates =
        Map.of(
            "kept", () -> template(GPU, 2, START),
            "deleted", () -> {},
            "replaced by four GPUs", () -> template(GPU, 4, END),
            "replaced by a NIC", () -> template(NIC, 1, END));
    for (Phase lastSeen : Phase.values()) {
      for (boolean throughWebhook : List.of(true, false)) {
        fates.forEach((fate, apply) -> checkUnwatched(lastSeen, throughWebhook, fate, apply));
      }
    }
  }

  private void checkUnwatched(Phase lastSeen, boolean throughWebhook, String fate, Runnable apply) {
    reported.clear();
    events.clear();
    admitted = throughWebhook;
    restart();
    boolean known = lastSeen != Phase.FINISHED;
    if (known) {
      template(GPU, 2, START);
      claim("p-gpu", GPU, 2, "gpu-0", "gpu-1");
      see("p", "", lastSeen);
    }
    restart();
    apply.run();
    see("p", "", Phase.FINISHED);

    long expected = fate.contains("four") || throughWebhook ? 10 : 0;
    assertThat(bill().getOrDefault("T4", 0L))
        .as("last seen %s, admitted %s, template %s", lastSeen, throughWebhook, fate)
        .isEqualTo(known || fate.equals("kept") ? 20 : expected);
    assertThat(releases())
        .allMatch(it -> it.path("estimated").asBoolean() == (lastSeen != Phase.RUNNING));
  }

  /** Simulates a restart, which loses all state but what the outbox stores. */
  private void restart() {
    reported.replaceAll((uid, pod) -> ReportedPod.fromJson(pod.toJson()));
    fleet = new FleetAssembler(readers, "");
    fleet.putNode(readers.nodes().decode(yaml("metadata: {name: node}")));
    slice(
        "{name: gpu-0, attributes: {productName: {string: T4}}}",
        "{name: gpu-1, attributes: {productName: {string: T4}}}",
        "{name: gpu-0-mig, attributes: {productName: {string: T4}, profile: {string: 1g.5gb}}}");
  }

  private void slice(String... devices) {
    Field slice =
        yaml(
            "spec: {driver: %s, nodeName: node, devices: [%s]}"
                .formatted(GPU, String.join(",", devices)));
    fleet.setSlice("slice", ResourceSlice.decode(slice, readers.catalogue()).orElseThrow());
  }

  private void share(String name, String device, String consumed) {
    slice(
        """
        {name: gpu-2, allowMultipleAllocations: true, attributes: {productName: {string: L4}},
         capacity: {memory: {value: 16Gi}, shares: {value: '4'}}}""",
        "{name: gpu-3, allowMultipleAllocations: true, attributes: {productName: {string: A10}}}");
    String result = "{request: gpu, driver: %s, device: %s, shareID: s, consumedCapacity: {%s}}";
    put(name + "-gpu", spec(GPU, 1), allocation(result.formatted(GPU, device, consumed)), START);
    see(name, "", Phase.RUNNING);
    see(name, "", Phase.FINISHED);
  }

  private void template(String deviceClass, int count, Instant created) {
    put("template", "{spec: %s}".formatted(spec(deviceClass, count)), "{}", created);
  }

  private void claim(String name, String deviceClass, int count, String... devices) {
    String results =
        List.of(devices).stream()
            .map(
                it ->
                    "{request: gpu, driver: %s, device: %s}"
                        .formatted(it.startsWith("nic") ? NIC : GPU, it))
            .collect(Collectors.joining(","));
    put(name, spec(deviceClass, count), results.isEmpty() ? "{}" : allocation(results), START);
  }

  private static String spec(String deviceClass, int count) {
    return "{devices: {requests: [{name: gpu, exactly: {deviceClassName: %s, count: %d}}]}}"
        .formatted(deviceClass, count);
  }

  private static String allocation(String results) {
    return """
        {allocation: {devices: {results: [%s]},
         nodeSelector: {nodeSelectorTerms: [{matchFields: [{values: [node]}]}]}}}"""
        .formatted(results);
  }

  private void put(String name, String spec, String status, Instant created) {
    Field object =
        yaml(
            "{metadata: {name: %s, creationTimestamp: '%s'}, spec: %s, status: %s}"
                .formatted(name, created, spec, status));
    fleet.changeClaims(
        "lab/" + name, all -> all.with("lab/" + name, readers.claims().decode(object)));
  }

  /** With an empty {@code standalone}, the pod's claim is generated from the template. */
  private void see(String name, String standalone, Phase phase) {
    Field object =
        yaml(
            """
            metadata: {namespace: lab, name: %s, uid: %<s, creationTimestamp: '%s', annotations: {%s}}
            spec:
              nodeName: '%s'
              resourceClaims: [{name: gpu, %s}]
              containers: [{name: main, resources: {claims: [{name: gpu}]}}]
            status: {%s, resourceClaimStatuses: [%s]}
            """
                .formatted(
                    name,
                    START,
                    admitted ? NeedsJson.ANNOTATION + ": '{}'" : "",
                    phase == Phase.WAITING ? "" : "node",
                    standalone.isEmpty()
                        ? "resourceClaimTemplateName: template"
                        : "resourceClaimName: " + standalone,
                    phase == Phase.FINISHED
                        ? "phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {finishedAt: '%s'}}}]"
                            .formatted(END)
                        : "phase: Pending",
                    standalone.isEmpty()
                        ? "{name: gpu, resourceClaimName: " + name + "-gpu}"
                        : ""));
    TrackedPod pod =
        fleet
            .putPod(readers.pods().decode(object))
            .map(FleetAssembler.Change::after)
            .orElseGet(() -> WatchChange.withoutGpus(fleet.podWithoutGpus(name).orElseThrow()));
    Fleet snapshot = fleet.snapshot();
    var seen = new WatchChange.PodSeen(pod, false, snapshot.node("node").orElseThrow(), END, null);
    Transition transition =
        PodEvents.seen(
            reported.get(name), seen, new PodDetails(List.of()), snapshot, Observation.live(END));
    reported.compute(name, (uid, before) -> (ReportedPod) transition.reported());
    events.addAll(transition.events());
  }

  private List<JsonNode> releases() {
    return events.stream()
        .filter(event -> event.type() == EventType.POD_RELEASED)
        .<JsonNode>map(Event::data)
        .toList();
  }

  /** GPU seconds by model. */
  private Map<String, Long> bill() {
    var tally =
        new UsageTally(
            new UsageLines(List.of(Dimension.parse("model")), null, Instant.MIN, Instant.MAX),
            new EventFilter(Set.of(), Set.of(), Set.of()));
    events.forEach(event -> tally.add(ReceivedEvent.parse(event.toJson("/c")).orElseThrow(), END));
    return tally.total(null).lines().stream()
        .collect(Collectors.toMap(line -> line.values().get(0), Usage.Line::gpuSeconds));
  }

  private static Field yaml(String text) {
    return Documents.parse(text).get(0).root();
  }
}
