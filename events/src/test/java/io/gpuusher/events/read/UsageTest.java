package io.gpuusher.events.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.events.model.Event;
import io.gpuusher.events.model.EventType;
import io.gpuusher.events.model.GapCause;
import io.gpuusher.events.model.GapEvents;
import io.gpuusher.events.model.JsonTrees;
import io.gpuusher.events.model.SnapshotEvents;
import io.gpuusher.format.json.Json;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

class UsageTest {
  private static final Instant NOON = Instant.parse("2026-03-01T12:00:00Z");
  private static final String GPU = "nvidia.com/gpu";

  @Test
  void sumsByNamespaceModelAndResourceAndDropsRepeats() {
    Usage usage =
        tally(
                Instant.MIN,
                Instant.MAX,
                event("placed", "a", "lab", "A100", GPU, 2, 0, 0),
                event("released", "a", "lab", "A100", GPU, 2, 0, 90),
                event("placed", "a", "lab", "A100", GPU, 2, 0, 0),
                event("released", "a", "lab", "A100", GPU, 2, 0, 90),
                event("released", "b", "lab", "A100", GPU, 1, 30, 60),
                event("released", "c", "lab", "A100", "nvidia.com/mig-1g.10gb", 1, 0, 1),
                event("released", "d", "demo", null, GPU, 8, 0, 60),
                event("placed", "e", "lab", "A100", GPU, 1, 0, 0))
            .total(null);

    assertThat(text(UsageFormats::table, usage).lines())
        .containsExactly(
            "NAMESPACE  MODEL    RESOURCE                SHARING  PODS  GPU HOURS",
            "demo       unknown  nvidia.com/gpu          none        1     8.0000",
            "lab        A100     nvidia.com/gpu          none        2     3.5000",
            "lab        A100     nvidia.com/mig-1g.10gb  mig         1     0.0167");
    assertThat(
            ((ObjectNode) JsonTrees.parse(text(UsageFormats::json, usage)))
                .without("usage")
                .toString())
        .isEqualTo("{\"gaps\":[],\"running\":1,\"estimated\":0,\"repeats\":2,\"unreadable\":0}");
  }

  @Test
  void periodsThatMeetAddUpToTheWhole() {
    String[] events = {
      event("released", "across", "lab", "A100", GPU, 2, 0, 100),
      event("released", "before", "lab", "A100", GPU, 1, 0, 60),
      event("placed", "running", "lab", "A100", GPU, 1, 50, 0)
    };
    Instant border = NOON.plus(Duration.ofHours(1));
    Instant now = NOON.plus(Duration.ofHours(2));

    Usage.Line first = tally(Instant.MIN, border, events).total(now).lines().get(0);
    Usage.Line second = tally(border, Instant.MAX, events).total(now).lines().get(0);

    assertThat(List.of(first.pods(), first.gpuSeconds()))
        .containsExactly(3L, (120 + 60 + 10) * 60L);
    assertThat(List.of(second.pods(), second.gpuSeconds())).containsExactly(2L, (80 + 60) * 60L);
  }

  @Test
  void gapsAndRecordsThatCannotBeReadAreSaid() {
    String gap =
        GapEvents.event(GapCause.NOT_RUNNING, NOON, NOON.plusSeconds(60)).toJson("/clusters/test");
    String earlier =
        GapEvents.event(GapCause.STORE_LOST, Instant.EPOCH, NOON.minusSeconds(1))
            .toJson("/clusters/test");
    String broken =
        event("released", "a", "lab", "A100", GPU, 1, 0, 1).replace("12:01:00Z", "later");

    Usage usage =
        tally(NOON, Instant.MAX, gap, gap, earlier, broken, "not JSON", "[]", "").total(null);

    assertThat(usage.lines()).isEmpty();
    assertThat(UsageFormats.caveats(usage, false))
        .containsExactly(
            "events may be missing from 2026-03-01T12:00:00Z until 2026-03-01T12:01:00Z (NotRunning)",
            "records skipped because they are not readable events: 4");
  }

  static Stream<Arguments> texts() {
    return Stream.of(
        argumentSet("a formula", "=1+1", "'=1+1"),
        argumentSet("after spaces", "  @SUM(A1)", "'  @SUM(A1)"),
        argumentSet("a sign", "-2+3", "'-2+3"),
        argumentSet("after a tab", "\t=1", "?=1"),
        argumentSet("a number", "007", "'007"),
        argumentSet("an exponent", "1e5", "'1e5"),
        argumentSet("a date", "mar-1", "'mar-1"),
        argumentSet("quotes and commas", "a,\"b\"", "\"a,\"\"b\"\"\""),
        argumentSet("a name that only starts with a digit", "3d-render", "3d-render"));
  }

  @ParameterizedTest
  @MethodSource("texts")
  void textStaysTextInASpreadsheet(String model, String cell) {
    Usage usage =
        tally(Instant.MIN, Instant.MAX, event("released", "a", "lab", model, GPU, 1, 0, 60))
            .total(null);

    assertThat(text(UsageFormats::csv, usage).lines().skip(1))
        .containsExactly("lab," + cell + ",nvidia.com/gpu,none,1,1.0000,3600");
  }

  @Test
  void aFilterKeepsGapsUnlessTheTypeRulesThemOut() {
    ReceivedEvent pod =
        ReceivedEvent.parse(event("placed", "a", "lab", "A100", GPU, 1, 0, 0)).orElseThrow();
    ReceivedEvent gap =
        ReceivedEvent.parse(GapEvents.event(GapCause.NOT_RUNNING, NOON, NOON).toJson("/c"))
            .orElseThrow();
    List<ReceivedEvent> both = List.of(pod, gap);

    assertThat(both)
        .filteredOn(new EventFilter(Set.of("lab"), Set.of("n1"), Set.of()))
        .containsExactly(pod, gap);
    assertThat(both)
        .filteredOn(new EventFilter(Set.of("other"), Set.of(), Set.of()))
        .containsExactly(gap);
    assertThat(both)
        .filteredOn(new EventFilter(Set.of(), Set.of("n2"), Set.of()))
        .containsExactly(gap);
    assertThat(both)
        .filteredOn(new EventFilter(Set.of(), Set.of(), Set.of(EventType.POD_PLACED)))
        .containsExactly(pod);
  }

  @Test
  void nothingInAnEventActsOnATerminal() {
    ReceivedEvent event =
        ReceivedEvent.parse(event("placed", "a", "lab", "x\033[2J\n\u009b", GPU, 1, 0, 0))
            .orElseThrow();

    assertThat(EventLine.of(event)).contains("1 x nvidia.com/gpu on n1, x?[2J??");
    assertThat(event.toJson()).matches("[ -~]+");
  }

  @Test
  void teamsAreBilledInMoneyAndAMissingPriceIsNamed() {
    var lines =
        new UsageLines(
            List.of(Dimension.parse("label:team")),
            new GpuPrices(
                PriceFile.parse("A100: 2.50".getBytes(UTF_8)),
                Catalogue.BUILT_IN,
                GpuResources.DEFAULT),
            Instant.MIN,
            Instant.MAX);
    Usage usage =
        tally(
                lines,
                ofTeam("vision", event("released", "a", "lab", "A100", GPU, 2, 0, 90)),
                ofTeam("vision", event("released", "b", "ml", "A100", GPU, 1, 0, 1)),
                event("released", "c", "lab", "A100", GPU, 1, 0, 60),
                event("released", "d", "lab", "T4", GPU, 1, 0, 60))
            .total(null);

    assertThat(text(UsageFormats::table, usage).lines())
        .containsExactly(
            "TEAM    PODS  GPU HOURS      COST",
            "<none>     2     2.0000  no price",
            "vision     2     3.0167      7.54");
    assertThat(text(UsageFormats::csv, usage).lines())
        .containsExactly(
            "label:team,pods,gpuHours,gpuSeconds,cost",
            "\"\",2,2.0000,7200,no price",
            "vision,2,3.0167,10860,7.54");
    assertThat(JsonTrees.parse(text(UsageFormats::json, usage)).findValues("cost"))
        .map(Object::toString)
        .containsExactly("null", "7.54");
    assertThat(UsageFormats.caveats(usage, true))
        .containsExactly("no price for T4; lines that include it have no cost");
  }

  @Test
  void idleTimeHasItsOwnColumnsAndIsUnknownWhereNobodyMeasuredIt() {
    var prices =
        new GpuPrices(
            PriceFile.parse("A100: 2.50".getBytes(UTF_8)),
            Catalogue.BUILT_IN,
            GpuResources.DEFAULT);
    // The period holds the second half of the first pod's life.
    var lines =
        new UsageLines(
            List.of(Dimension.parse("namespace")), prices, NOON.plusSeconds(3600), Instant.MAX);
    Usage usage =
        tally(
                lines.withIdle(),
                idleFor(7200, 14_400, event("released", "a", "lab", "A100", GPU, 2, 0, 120)),
                event("released", "b", "lab", "A100", GPU, 1, 60, 120),
                idleFor(0, 3600, event("released", "c", "ml", "A100", GPU, 1, 60, 120)),
                event("placed", "d", "web", "A100", GPU, 1, 60, 0))
            .total(NOON.plusSeconds(7200));

    assertThat(text(UsageFormats::table, usage).lines())
        .containsExactly(
            "NAMESPACE  PODS  GPU HOURS  COST  IDLE HOURS  IDLE COST",
            "lab           2     3.0000  7.50      1.0000       2.50",
            "ml            1     1.0000  2.50      0.0000       0.00",
            "web           1     1.0000  2.50     unknown    unknown");
    assertThat(text(UsageFormats::csv, usage).lines())
        .startsWith(
            "namespace,pods,gpuHours,gpuSeconds,cost,idleGpuHours,idleGpuSeconds,idleCost",
            "lab,2,3.0000,10800,7.50,1.0000,3600,2.50");
    assertThat(JsonTrees.parse(text(UsageFormats::json, usage)).findValues("idleGpuSeconds"))
        .map(Object::toString)
        .containsExactly("3600", "0", "null");
    assertThat(UsageFormats.caveats(usage, true))
        .singleElement()
        .asString()
        .endsWith("had no agent: 2.0000");
  }

  /** Two replicas may have seen the agent's last report and the pod's end in different orders. */
  @Test
  void aDuplicateReleaseWithOtherIdleTimeChangesNoBill() {
    String released = event("released", "a", "lab", "A100", GPU, 2, 0, 120);
    var lines = new UsageLines(List.of(Dimension.parse("namespace")), null, NOON, Instant.MAX);

    Usage usage =
        tally(lines.withIdle(), idleFor(3600, 14_400, released), idleFor(4200, 14_400, released))
            .total(null);

    assertThat(text(UsageFormats::csv, usage).lines())
        .containsExactly(
            "namespace,pods,gpuHours,gpuSeconds,idleGpuHours,idleGpuSeconds",
            "lab,1,4.0000,14400,1.0000,3600");
  }

  private static String idleFor(long idleSeconds, long gpuSeconds, String released) {
    ObjectNode event = (ObjectNode) JsonTrees.parse(released);
    event
        .withObjectProperty("data")
        .put("idleGpuSeconds", idleSeconds)
        .put("gpuSeconds", gpuSeconds);
    return event.toString();
  }

  @Test
  void aSnapshotStandsForALostPlacementAndEndsAPodWhoseReleaseIsLost() {
    Usage usage =
        tally(
                Instant.MIN,
                Instant.MAX,
                snapshot(
                    60,
                    event("placed", "stays", "a", "A100", GPU, 1, 0, 0),
                    event("placed", "goes", "b", "A100", GPU, 1, 0, 0)),
                snapshot(120, event("placed", "stays", "a", "A100", GPU, 1, 0, 0)))
            .total(NOON.plus(Duration.ofHours(5)));

    assertThat(usage.lines()).map(Usage.Line::gpuSeconds).containsExactly(5 * 3600L, 3600L);
    assertThat(List.of(usage.running(), usage.estimated())).containsExactly(1L, 1L);
  }

  @Test
  void aSharedClaimIsBilledOnceAndSplitAmongItsHoldersAtEachMoment() {
    String[] events = {
      claimed("a", "team", 0, 30, "T4", "A100"),
      claimed("b", "team", 10, 40, "T4", "A100"),
      claimed("c", "team", 20, 30, "T4", "A100"),
      claimed("d", "other", 0, 30, "T4")
    };
    List<Dimension> by = List.of(Dimension.parse("model"), Dimension.parse("label:team"));

    assertThat(
            tally(new UsageLines(by, null, Instant.MIN, Instant.MAX), events).total(null).lines())
        .map(line -> line.values() + " " + line.gpuSeconds())
        .containsExactly(
            "[A100, a] 1100",
            "[A100, b] 1100",
            "[A100, c] 200",
            "[T4, a] 1100",
            "[T4, b] 1100",
            "[T4, c] 200",
            "[T4, d] 1800");
    assertThat(tally(NOON.plusSeconds(1201), NOON.plusSeconds(1211), events).total(null).lines())
        .map(Usage.Line::gpuSeconds)
        .as("thirds of ten seconds still make ten")
        .containsExactly(10L, 20L);
  }

  private static String claimed(String uid, String claim, int from, int to, String... models) {
    JsonNode json =
        JsonTrees.parse(
            ofTeam(
                uid,
                event("released", uid, "lab", null, "gpu.nvidia.com", models.length, from, to)));
    for (String model : models) {
      json.withArray("/data/claimedDevices")
          .addObject()
          .put("claimUid", claim)
          .put("standalone", true)
          .put("name", "gpu-" + model)
          .put("model", model)
          .put("sharing", "none");
    }
    return json.toString();
  }

  private static String snapshot(int minute, String... placements) {
    Instant time = NOON.plusSeconds(minute * 60L);
    ArrayNode pods = Json.array();
    Arrays.stream(placements).forEach(event -> pods.add(JsonTrees.parse(event).get("data")));
    return SnapshotEvents.part(time, time, List.of(), 1, true, pods).toJson("/clusters/test");
  }

  private static String ofTeam(String team, String event) {
    JsonNode json = JsonTrees.parse(event);
    json.withObject("/data/labels").put("team", team);
    return json.toString();
  }

  private static String text(BiConsumer<Usage, PrintWriter> format, Usage usage) {
    var out = new StringWriter();
    format.accept(usage, new PrintWriter(out));
    return out.toString();
  }

  private static UsageTally tally(Instant since, Instant until, String... records) {
    return tally(new UsageLines(Dimension.DEFAULT, null, since, until), records);
  }

  private static UsageTally tally(UsageLines lines, String... records) {
    var tally = new UsageTally(lines, new EventFilter(Set.of(), Set.of(), Set.of()));
    Arrays.stream(records)
        .map(ReceivedEvent::parse)
        .forEach(parsed -> parsed.ifPresentOrElse(event -> tally.add(event, NOON), tally::skip));
    return tally;
  }

  /** Times are minutes after noon. */
  private static String event(
      String verb,
      String uid,
      String namespace,
      String model,
      String resource,
      int gpus,
      int from,
      int to) {
    ObjectNode data =
        Json.object()
            .put("node", "n1")
            .put("model", model)
            .put("gpus", gpus)
            .put("resource", resource)
            .put("sharing", resource.equals(GPU) ? "none" : "mig")
            .put("placedAt", NOON.plusSeconds(from * 60L).toString())
            .put("releasedAt", NOON.plusSeconds(to * 60L).toString());
    data.putObject("pod").put("namespace", namespace).put("uid", uid);
    data.putObject("resources").put(resource, gpus);
    EventType type = EventType.named(verb).orElseThrow();
    return new Event(type, Event.id(uid, type), uid, uid, NOON, false, data)
        .toJson("/clusters/test");
  }
}
