package io.gpuusher.events.read;

import io.gpuusher.core.text.Spelling;
import io.gpuusher.core.text.Text;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/**
 * Finds the namespaces and nodes of a filter that occur in no event, so that the command can point
 * out a likely typo.
 */
public final class UnseenNames {
  private static final int KEPT_FOR_HINTS = 10_000;

  private record Names(
      String kind, Function<JsonNode, String> read, Set<String> unseen, Set<String> seen) {}

  private final List<Names> all;

  public UnseenNames(EventFilter filter) {
    all =
        List.of(
            new Names(
                "namespace",
                EventFilter::namespaceOf,
                new TreeSet<>(filter.namespaces()),
                new HashSet<>()),
            new Names("node", EventFilter::nodeOf, new TreeSet<>(filter.nodes()), new HashSet<>()));
  }

  public void add(ReceivedEvent event) {
    for (Names names : all) {
      if (!names.unseen().isEmpty()) {
        event
            .pods()
            .map(names.read())
            .filter(name -> !name.isEmpty())
            .forEach(
                name -> {
                  names.unseen().remove(name);
                  if (names.seen().size() < KEPT_FOR_HINTS) {
                    names.seen().add(Text.plain(name, 253));
                  }
                });
      }
    }
  }

  public List<String> notes() {
    return all.stream()
        .flatMap(
            names ->
                names.unseen().stream()
                    .map(
                        name ->
                            "no event names the "
                                + names.kind()
                                + " "
                                + Text.quote(name)
                                + Spelling.hint(name, names.seen())))
        .toList();
  }
}
