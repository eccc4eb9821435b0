package io.gpuusher.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.events.model.EventType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Checks that the manual agrees with the code. */
class ManualTest {
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]+)");

  private static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.list(Manual.root().resolve("docs"))) {
      return files.filter(file -> file.toString().endsWith(".md")).toList();
    }
  }

  @Test
  void hasEveryAnnotation() {
    assertThat(Manual.firstCells("needs.md"))
        .filteredOn(name -> name.startsWith(Declaration.PREFIX))
        .containsExactlyElementsOf(
            Declaration.ANNOTATION_KEYS.stream().map(key -> Declaration.PREFIX + key).toList());
  }

  @Test
  void hasEveryRefusalCode() {
    assertThat(Manual.firstCells("refusals.md"))
        .startsWith(
            ReasonCode.OF_THE_EXTENDER.stream().map(ReasonCode::name).toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(strings = {"settings.md", "metrics.md"})
  void listsEachSettingAndMetricOnOnePage(String reference) throws IOException {
    List<String> names =
        Manual.firstCells(reference).stream()
            .filter(name -> name.contains(".") || name.contains("_"))
            .toList();
    assertThat(names).isNotEmpty().doesNotHaveDuplicates();
    for (Path page : pages()) {
      if (!page.endsWith(reference)) {
        assertThat(Manual.firstCells(page.getFileName().toString()))
            .as("%s", page)
            .doesNotContainAnyElementsOf(names);
      }
    }
  }

  @Test
  void hasEveryEventType() {
    assertThat(Manual.page("events.md"))
        .contains(
            Arrays.stream(EventType.values()).map(type -> type.shortName() + ".v1`").toList());
  }

  @Test
  void theReadmeLeadsToEveryPageAndNoLinkIsBroken() throws IOException {
    Path readme = Manual.root().resolve("README.md");
    assertThat(Files.readString(readme))
        .contains(pages().stream().map(page -> "(docs/" + page.getFileName() + ")").toList());
    for (Path page : Stream.concat(Stream.of(readme), pages().stream()).toList()) {
      LINK.matcher(Files.readString(page))
          .results()
          .forEach(
              link ->
                  assertThat(page.resolveSibling(link.group(1))).as("a link in %s", page).exists());
    }
  }

  @Test
  void everyCommandHasHelpWithAnExampleThatParses() {
    assertThat(Main.commandLine().getSubcommands())
        .hasSize(10)
        .allSatisfy(
            (name, command) -> {
              String help = command.getUsageMessage(CommandLine.Help.Ansi.OFF);
              assertThat(help).contains("Example", "usher " + name);
              Pattern.compile("(?<= )--[a-z-]+")
                  .matcher(
                      help.substring(help.indexOf("Example"))
                          .lines()
                          .filter(line -> line.strip().startsWith("usher " + name))
                          .collect(joining(" ")))
                  .results()
                  .forEach(
                      option ->
                          assertThat(command.getCommandSpec().optionsMap())
                              .containsKey(option.group()));
            });
  }
}
