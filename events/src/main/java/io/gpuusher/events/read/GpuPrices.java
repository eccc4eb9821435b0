package io.gpuusher.events.read;

import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import java.math.BigDecimal;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Finds the price of each {@link GpuKind} in a price file, whose names are spelled as people write
 * them.
 *
 * <p>A misspelled name would silently leave its GPUs at the fallback price. So every name must be
 * known to the catalogue or appear in the topic, and must be unambiguous. That can be decided only
 * after the whole topic is read, so mistakes are collected until {@link #check}.
 */
public final class GpuPrices {
  private record Price(PriceName name, BigDecimal amount) {}

  private final List<Price> prices;
  private final Catalogue catalogue;
  private final GpuResources resources;
  private final Map<GpuKind, Optional<BigDecimal>> found = new HashMap<>();
  private final Set<String> namesInTopic = new HashSet<>(Set.of(GpuKind.UNKNOWN_MODEL));
  private final Set<String> mistakes = new TreeSet<>();

  /** For each price, the models to which it was applied. */
  private final Map<Price, Set<PriceName>> applied = new HashMap<>();

  public GpuPrices(PriceFile file, Catalogue catalogue, GpuResources resources) {
    this.catalogue = catalogue;
    this.resources = resources;
    prices =
        file.prices().entrySet().stream()
            .map(it -> new Price(PriceName.of(it.getKey(), catalogue), it.getValue()))
            .toList();
  }

  /** Collects the models and resources that an event names, whether or not the event is billed. */
  void notice(ReceivedEvent event) {
    event.pods().forEach(this::notice);
  }

  private void notice(JsonNode data) {
    namesInTopic.addAll(data.findValuesAsString("model"));
    namesInTopic.addAll(data.path("resources").propertyNames());
  }

  Optional<BigDecimal> of(GpuKind kind) {
    return found.computeIfAbsent(kind, this::find);
  }

  /**
   * Checks the price file against everything that was read.
   *
   * @throws BadInput listing every name that is unknown or ambiguous
   */
  void check() {
    List<PriceName> seen = namesInTopic.stream().map(it -> PriceName.of(it, catalogue)).toList();
    for (Price price : prices) {
      Set<PriceName> models = applied.getOrDefault(price, Set.of());
      if (models.isEmpty() && !isKnown(price.name(), seen)) {
        mistakes.add(unknown(price.name()));
      }
      if (models.stream().anyMatch(a -> models.stream().anyMatch(b -> areDifferentCards(a, b)))) {
        mistakes.add(
            "%s is ambiguous: it matches %s; give each its own price"
                .formatted(Text.quote(price.name().text()), quoted(models.stream())));
      }
    }
    if (!mistakes.isEmpty()) {
      throw new BadInput("--prices: " + String.join("\n  ", mistakes));
    }
  }

  private Optional<BigDecimal> find(GpuKind kind) {
    boolean mayHaveOwnPrice = false;
    for (String text : kind.priceNames()) {
      PriceName wanted = PriceName.of(text, catalogue);
      // A node may be known only as an A100, while the file has prices for 40GB and 80GB. One of
      // those is the right price, so the generic fallback must not be used.
      if (mayHaveOwnPrice && wanted.words().isEmpty()) {
        continue;
      }
      List<Price> best = closestTo(wanted);
      if (best.stream().map(it -> it.amount().stripTrailingZeros()).distinct().count() > 1) {
        mistakes.add(
            "%s is ambiguous: it has the prices of %s; keep one"
                .formatted(Text.quote(text), quoted(best.stream().map(Price::name))));
      }
      best.forEach(price -> applied.computeIfAbsent(price, it -> new HashSet<>()).add(wanted));
      if (!best.isEmpty()) {
        return Optional.of(best.get(0).amount());
      }
      mayHaveOwnPrice |= prices.stream().anyMatch(price -> mayMean(price.name(), wanted));
    }
    return Optional.empty();
  }

  /**
   * Returns the prices with exactly this name or, failing that, the most specific prices whose
   * model includes it.
   */
  private List<Price> closestTo(PriceName wanted) {
    List<Price> same = prices.stream().filter(it -> isSame(it.name(), wanted)).toList();
    if (!same.isEmpty()) {
      return same;
    }
    List<Price> wider = prices.stream().filter(it -> includes(it.name(), wanted)).toList();
    return wider.stream()
        .filter(it -> wider.stream().noneMatch(other -> isNarrower(other.name(), it.name())))
        .toList();
  }

  private static boolean isSame(PriceName a, PriceName b) {
    return PriceName.fold(a.text()).equals(PriceName.fold(b.text()))
        || (a.isForSameUnitAs(b) && a.words().equals(b.words()));
  }

  private static boolean includes(PriceName wide, PriceName narrow) {
    return mayMean(wide, narrow)
        && narrow.catalogued()
        && wide.variants().containsAll(narrow.variants());
  }

  private static boolean mayMean(PriceName price, PriceName wanted) {
    return price.catalogued()
        && price.isForSameUnitAs(wanted)
        && !Collections.disjoint(price.variants(), wanted.variants());
  }

  private static boolean isNarrower(PriceName a, PriceName b) {
    return includes(b, a) && !includes(a, b);
  }

  private static boolean areDifferentCards(PriceName a, PriceName b) {
    return a.catalogued() && b.catalogued() && Collections.disjoint(a.variants(), b.variants());
  }

  private boolean isKnown(PriceName name, List<PriceName> seen) {
    String resource = name.resource();
    boolean model =
        name.words().isEmpty()
            ? !resource.isEmpty() && name.profile().isEmpty()
            : name.catalogued()
                || (!name.words().contains("shared")
                    && seen.stream()
                        .anyMatch(it -> it.words().equals(name.words()) || isSame(it, name)));
    return model
        && (resource.isEmpty()
            || resources.includes(resource)
            || resources.deviceClasses().contains(resource)
            || namesInTopic.contains(resource));
  }

  private String unknown(PriceName name) {
    List<String> known =
        Stream.of(
                namesInTopic.stream().sorted(),
                catalogue.models().stream().map(it -> it.name()),
                Stream.of(GpuResources.WHOLE))
            .flatMap(names -> names)
            .map(it -> Text.plain(it, 80))
            .toList();
    return Text.quote(name.text())
        + " is no GPU model or resource that the catalogue or the topic knows"
        + Spelling.hint(name.text(), known);
  }

  private static String quoted(Stream<PriceName> names) {
    return names.map(it -> Text.quote(it.text())).sorted().collect(Collectors.joining(" and "));
  }
}
