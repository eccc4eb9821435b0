package io.gpuusher.format.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.io.BufferedReader;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DocumentsTest {
  private static final String YAML = "# café\na:\n  cuda: 12.10\n  list: [1, two]\n";

  static Stream<Arguments> savedAs() {
    return Stream.of(
        argumentSet("plain", YAML.getBytes(UTF_8)),
        argumentSet("CRLF and a BOM", ((char) 0xFEFF + YAML.replace("\n", "\r\n")).getBytes(UTF_8)),
        argumentSet("UTF-16", YAML.getBytes(StandardCharsets.UTF_16)),
        argumentSet(
            "UTF-16 from PowerShell", ((char) 0xFEFF + YAML).getBytes(StandardCharsets.UTF_16LE)),
        argumentSet("Latin-1", YAML.getBytes(StandardCharsets.ISO_8859_1)),
        argumentSet("tabs between tokens", YAML.replace(": ", ":\t").getBytes(UTF_8)),
        argumentSet("CR alone", YAML.replace('\n', '\r').getBytes(UTF_8)),
        argumentSet(
            "JSON past the sample",
            ("{\"x\": ["
                    + "true,".repeat(20_000)
                    + "1],\n\t\"a\": {\"cuda\": 12.10, \"list\": [1, \"\\u0074wo\"]}}")
                .getBytes(UTF_8)),
        argumentSet(
            "empty documents", ("---\n# none\n---\n" + YAML + "---\n...\n").getBytes(UTF_8)),
        argumentSet(
            "a merge key", "a: {<<: {cuda: 12.10, list: []}, list: [1, two]}".getBytes(UTF_8)),
        argumentSet("flow style", "{a: {cuda: 12.10, list: [1, two]}}".getBytes(UTF_8)),
        argumentSet(
            "JSON with tabs",
            "{\n\t\"a\": {\"cuda\": 12.10,\n\t\t\"list\": [1, \"two\"]}}".getBytes(UTF_8)));
  }

  @ParameterizedTest
  @MethodSource("savedAs")
  void readsTheSameHoweverItWasSaved(byte[] bytes) {
    assertThat(Documents.parse(TextFiles.decode(bytes)))
        .singleElement()
        .satisfies(
            document -> {
              assertThat(document.root().get("a").get("cuda").text()).isEqualTo("12.10");
              assertThat(document.root().get("a").get("list").map(Field::text))
                  .containsExactly("1", "two");
            });
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"550.120", "535.104.05", "010", "1e3", "0.0000001", "99999999999999999999", "8.0"})
  void aNumberKeepsItsSpelling(String number) {
    assertThat(Documents.parse("a: " + number).get(0).root().get("a").text()).isEqualTo(number);
  }

  @Test
  void mistakesNameTheirLine() {
    assertThatThrownBy(() -> Documents.parse("a: 1\nb:\n\tc: 2"))
        .hasMessageStartingWith("line 3: invalid YAML");
    assertThatThrownBy(() -> Documents.parse("{\n\"a\": [1}"))
        .hasMessageStartingWith("invalid JSON at line 2");
    assertThatThrownBy(
            () -> Documents.parse("x: 1\n---\n" + YAML).get(1).root().get("a").get("cuda").items())
        .hasMessage("line 5: a.cuda: expected a list, found \"12.10\"");
    assertThatThrownBy(() -> Documents.parse("\n// a note\n{}"))
        .hasMessageStartingWith("line 2: JSON has no comments");
    assertThat(Documents.parse("a: 1\na: 2").get(0).repeatedKeys())
        .containsExactly(Map.entry("a", "line 2: \"a\" is already on line 1"));
    assertThatThrownBy(() -> Documents.parse("a:\n\u00A0\u00A0b: 1"))
        .hasMessageStartingWith("line 2: indented with a no-break space");
    assertThatThrownBy(() -> Documents.parse("\nb:\u00A02\nc: 3"))
        .hasMessageEndingWith("line 2 has a no-break space for a space");
    assertThatThrownBy(() -> Documents.parse("a: 1\nb: \0"))
        .hasMessageStartingWith("line 2: invalid YAML: the character U+0000");
  }

  @Test
  void decodingChangesNoCharacter() {
    String password = "a\u00A0b\r\uFEFFc\r\n";

    assertThat(TextFiles.decode(password.getBytes(UTF_8))).isEqualTo(password);
  }

  @Test
  void readsALongValue() {
    String value = "x".repeat(10 << 20);

    assertThat(Documents.parse("a: " + value).get(0).root().get("a").text().equals(value)).isTrue();
    assertThat(Documents.parse("[\"" + value + "\"]").get(0).root().item(0).text().equals(value))
        .isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "items:\n- {a: 1}\n- {a: 2}\nz: 0",
        "{\"items\":\n[{\"a\": 1},\n{\"a\": 2}], \"z\": 0}"
      })
  void handsOnEachItemAndKeepsNoneThatIsTaken(String text) {
    List<String> seen = new ArrayList<>();

    Documents.read(
        new BufferedReader(new StringReader(text)),
        (list, item) -> seen.add(item.get("a").bad("seen").getMessage()),
        document -> seen.add(document.root().node().toString()));

    assertThat(seen)
        .containsExactly(
            "line 2: items[0].a: seen",
            "line 3: items[1].a: seen",
            "{\"items\":[null,null],\"z\":0}");
  }

  @Test
  void boundsAliasesAndNesting() {
    String bomb =
        "a0: &a0 [x, x]\n"
            + IntStream.range(1, 40)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1))
                .collect(joining());

    assertThatThrownBy(() -> Documents.parse(bomb))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("aliases expand");
    assertThatThrownBy(() -> Documents.parse("a: " + "[".repeat(5000)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("nested more than");
    assertThatThrownBy(() -> Documents.parse("[".repeat(5000)))
        .isInstanceOf(BadInput.class)
        .hasMessageContaining("nested more than");
  }

  @Property(seed = "11", tries = 3000)
  void anyTextIsReadOrRefusedOnOneLine(
      @ForAll
          @Chars({
            'a', '1', ':', ' ', ' ', '\n', '-', '[', ']', '{', '}', '&', '*', '"', '\\', '!', '|',
            '<', ',', '?', '%', '\t'
          })
          @StringLength(max = 24)
          String text) {
    try {
      assertThat(Documents.parse(text)).allMatch(document -> document.root().isPresent());
    } catch (BadInput e) {
      assertThat(e.getMessage()).isNotBlank().doesNotContain("\n");
    }
  }
}
