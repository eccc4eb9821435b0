package io.gpuusher.core.node;

import io.gpuusher.core.text.Text;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Reads the GPU model that HAMi and CoreWeave publish, on nodes that often have no other label. */
final class VendorFacts {
  /**
   * Matches one card in HAMi's registration annotation. HAMi's first releases write {@code
   * UUID,COUNT,MIB,CORES,TYPE,...:}, and later releases write JSON.
   */
  private static final Pattern HAMI_CARD =
      Pattern.compile(
          ",\\d{1,6},(\\d{3,7}),\\d{1,4},([^,:]{1,80})|\"devmem\": ?(\\d{3,7}),[^{}]{0,80}?\"type\": ?\"([^\"]{1,80})\"");

  private static final List<String> COREWEAVE_MODEL =
      List.of("gpu.nvidia.com/model", "gpu.nvidia.com/class");
  private static final String COREWEAVE_GB = "gpu.nvidia.com/vram";

  private VendorFacts() {}

  /**
   * Returns what either vendor says. The catalogue's memory is preferred, since HAMi scales its
   * figure and CoreWeave rounds it.
   */
  static StatedFacts of(NodeObject node, Catalogue catalogue) {
    StatedFacts facts =
        hami(node.annotations().getOrDefault(NodeObject.HAMI_ANNOTATION, ""))
            .or(coreWeave(node.labels()));
    String model = facts.model();
    return model == null ? StatedFacts.NONE : catalogue.match(model).facts().or(facts);
  }

  /**
   * Returns nothing for a node of mixed cards, because HAMi chooses among them itself and no single
   * card describes the node.
   */
  private static StatedFacts hami(String register) {
    List<StatedFacts> cards =
        HAMI_CARD.matcher(register).results().map(VendorFacts::hamiCard).distinct().toList();
    return cards.size() == 1 ? cards.get(0) : StatedFacts.NONE;
  }

  private static StatedFacts hamiCard(MatchResult card) {
    int first = card.group(1) != null ? 1 : 3;
    String model = Text.plain(card.group(first + 1).replaceFirst("^NVIDIA-", ""), 63);
    return new StatedFacts(
        model, null, MemoryRange.ofLabel(card.group(first)).orElse(null), null, null);
  }

  /** CoreWeave says NVLINK where NVIDIA says SXM, as in {@code H100_NVLINK_80GB}. */
  private static StatedFacts coreWeave(Map<String, String> labels) {
    String model =
        COREWEAVE_MODEL.stream()
            .map(key -> labels.getOrDefault(key, ""))
            .filter(value -> !value.isEmpty())
            .findFirst()
            .map(value -> value.replace("NVLINK", "SXM"))
            .orElse(null);
    String gb = labels.getOrDefault(COREWEAVE_GB, "");
    return new StatedFacts(
        model,
        null,
        gb.matches("[1-9]\\d{0,3}") ? MemoryRange.nominal(Long.parseLong(gb)) : null,
        null,
        null);
  }
}
