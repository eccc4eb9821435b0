package io.gpuusher.app;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.needs.Declaration;
import io.gpuusher.core.verdict.ReasonCode;
import io.gpuusher.events.model.EventType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine;

/** Checks that the manual agrees with the code. */
class ManualTest {
  private static final String INDEX = "README.md";
  private static final Pattern RELEASE = Pattern.compile("(?m)^## (\\d+\\.\\d+\\.\\d+)");
  private static final Pattern TEST_CLASS = Pattern.compile("\\b[A-Z]\\w*[a-z](?:Test|IT)\\b");

  /** The usual wordings of a diary. No pattern can find them all, so a review still has to look. */
  private static final Pattern PAST_RUN =
      Pattern.compile(
          "(?i)\\b(?:earlier|previous|older) (?:measurement|benchmark|commit|code|jar)s?\\b"
              + "|\\bbefore (?:this|that|the) (?:fix|release)\\b"
              + "|\\b(?:not|were|was) (?:run|measured) again\\b");

  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]+))?\\)");
  private static final Pattern FENCED_CODE = Pattern.compile("(?ms)^ *```.*?^ *```");
  private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.+)$");

  @Test
  void hasEveryAnnotation() {
    assertThat(Manual.firstCells("reference/annotations.md"))
        .filteredOn(name -> name.startsWith(Declaration.PREFIX))
        .containsExactlyElementsOf(
            Declaration.ANNOTATION_KEYS.stream().map(key -> Declaration.PREFIX + key).toList());
  }

  @Test
  void hasEveryRefusalCode() {
    assertThat(Manual.firstCells("reference/refusals.md"))
        .startsWith(
            ReasonCode.OF_THE_EXTENDER.stream().map(ReasonCode::name).toArray(String[]::new));
  }

  @ParameterizedTest
  @ValueSource(strings = {"reference/settings.md", "reference/metrics.md"})
  void listsEachSettingAndMetricOnOnePage(String reference) throws IOException {
    List<String> names =
        Manual.firstCells(reference).stream()
            .filter(name -> name.contains(".") || name.contains("_"))
            .toList();
    assertThat(names).isNotEmpty().doesNotHaveDuplicates();
    for (String page : Manual.pages()) {
      if (!page.equals(reference)) {
        assertThat(Manual.firstCells(page)).as("%s", page).doesNotContainAnyElementsOf(names);
      }
    }
  }

  @Test
  void hasEveryEventType() {
    assertThat(Manual.page("reference/event-types.md"))
        .contains(
            Arrays.stream(EventType.values()).map(type -> type.shortName() + ".v1`").toList());
  }

  @Test
  void everyPageIsInAFolderAndInTheIndex() throws IOException {
    assertThat(Manual.pages())
        .filteredOn(page -> !page.equals(INDEX))
        .allSatisfy(
            page -> {
              assertThat(page)
                  .matches(
                      "architecture.md|(getting-started|concepts|tasks|reference|contributing)/[^/]+");
              assertThat(Manual.page(INDEX)).contains("](" + page + ")");
            });
  }

  @Test
  void everyLinkLeadsToAFileAndAHeading() throws IOException {
    List<String> pages = new ArrayList<>(Manual.pages());
    pages.addAll(
        List.of("../README.md", "../CONTRIBUTING.md", "../CHANGELOG.md", "../SECURITY.md"));
    List<String> broken = new ArrayList<>();
    for (String name : pages) {
      Path page = Manual.root().resolve("docs").resolve(name);
      for (MatchResult link : LINK.matcher(prose(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        String anchor = link.group(2);
        if (!Files.exists(target) || (anchor != null && !anchors(target).contains(anchor))) {
          broken.add(name + ": " + link.group());
        }
      }
    }
    assertThat(broken).isEmpty();
  }

  private static String prose(Path page) throws IOException {
    return FENCED_CODE.matcher(Files.readString(page)).replaceAll("");
  }

  /** The anchors that GitHub makes from a page's headings. */
  private static List<String> anchors(Path page) throws IOException {
    return HEADING
        .matcher(prose(page))
        .results()
        .map(heading -> heading.group(1).toLowerCase(Locale.ROOT))
        .map(heading -> heading.replaceAll("[^a-z0-9_ -]", "").replace(' ', '-'))
        .toList();
  }

  @Test
  void onlyTheChangelogSpeaksOfOlderReleases() throws IOException {
    // The changelog begins with the present release, and has no heading for the first.
    Stream<String> older =
        Stream.concat(
            RELEASE
                .matcher(Manual.page("../CHANGELOG.md"))
                .results()
                .skip(1)
                .map(it -> it.group(1)),
            Stream.of("0.1.0"));
    // The look-behind spares the versions in image tags, such as vllm-openai:v0.2.0.
    String mention = older.map(Pattern::quote).collect(joining("|", "(?<![\\w.:])(?:", ")\\b"));
    List<String> pages = new ArrayList<>(Manual.pages());
    pages.add("../README.md");

    assertThat(matchesIn(pages, Pattern.compile(mention))).isEmpty();
  }

  @Test
  void noPageForUsersNamesATestClass() throws IOException {
    assertThat(matchesIn(pagesForUsers(), TEST_CLASS)).isEmpty();
  }

  @Test
  void noPageForUsersComparesWithAPastRun() throws IOException {
    assertThat(matchesIn(pagesForUsers(), PAST_RUN)).isEmpty();
  }

  @Test
  void eachPageExplainsModelLabelledWhereItFirstUsesIt() throws IOException {
    for (String page : pagesForUsers()) {
      Arrays.stream(Manual.page(page).toLowerCase(Locale.ROOT).split("\n\n", -1))
          .filter(paragraph -> paragraph.contains("model-labelled"))
          .findFirst()
          .ifPresent(
              paragraph ->
                  assertThat(paragraph).as(page).containsIgnoringWhitespaces("language model"));
    }
  }

  private static List<String> pagesForUsers() throws IOException {
    List<String> pages = new ArrayList<>(Manual.pages());
    pages.removeIf(page -> page.startsWith("contributing/"));
    pages.add("../README.md");
    return pages;
  }

  private static List<String> matchesIn(List<String> pages, Pattern pattern) {
    return pages.stream()
        .flatMap(
            page ->
                pattern.matcher(Manual.page(page)).results().map(it -> page + ": " + it.group()))
        .toList();
  }

  @Test
  void everyCommandHasHelpWithAnExampleThatParses() {
    assertThat(Main.commandLine().getSubcommands())
        .hasSize(11)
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
