package io.gpuusher.insight.explain;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpuusher.core.Fixtures;
import io.gpuusher.core.fleet.Fleet;
import io.gpuusher.format.json.Json;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ExplainServiceTest {
  private final Fleet fleet =
      Fixtures.fleet(
          List.of(Fixtures.node("n").t4().build()),
          Fixtures.pod("theirs").namespace("other").uid("u").on("n").tracked());
  private final CompletableFuture<Void> looked = new CompletableFuture<>();
  private final ExplainService service =
      new ExplainService(
          Explaining.EXPLAINER,
          () -> Optional.of(fleet),
          (pod, view) -> looked,
          () -> Explaining.NOW);

  @AfterEach
  void close() {
    service.close();
  }

  private static String request(String manifest) {
    Question question =
        Question.about(Explaining.manifest(manifest), "", List.of(), false)
            .values()
            .iterator()
            .next();
    return Json.MAPPER.writeValueAsString(
        new ExplainService.Request(question, "", false, false, false));
  }

  @Test
  void aTemplateIsJudgedInTheNamespaceThatAsksAndAsANewPod() {
    looked.complete(null);
    String posing =
        Explaining.pod("", "nvidia.com/gpu: 1", "nodeName: 'n'")
            .replace("name: p", "name: p\n  namespace: other\n  uid: u");

    assertThat(service.answer("mine", request(posing)).join())
        .contains("Pod mine/p does not fit")
        .doesNotContain("theirs", "other/");
  }

  @ParameterizedTest
  @CsvSource({"mine, 1 pod of another namespace, theirs", "other, other/theirs (1 GPU), another"})
  void namesOnlyTheAskersOwnPodsAsBeingInTheWay(String namespace, String said, String unsaid) {
    looked.complete(null);
    String text = request(Explaining.pod("", "nvidia.com/gpu: 1", ""));
    String json = text.replace("\"json\":false", "\"json\":true");

    assertThat(service.answer(namespace, text).join())
        .contains("would have room without " + said)
        .doesNotContain(unsaid);
    assertThat(service.answer(namespace, json).join()).contains("inTheWay").doesNotContain(unsaid);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "[]",
        "{}",
        "{\"question\":null,\"uid\":null,\"ignoreBusy\":false,\"json\":false,\"all\":false}"
      })
  void nonsenseGetsAnError(String request) {
    assertThat(Json.read(service.answer("mine", request).join()).get("errors").items()).hasSize(1);
  }

  @Test
  void tooManyAtOnceAreTurnedAwayUntilSomeAreAnswered() {
    String request = request(Explaining.pod("", "nvidia.com/gpu: 1", ""));
    List<CompletableFuture<String>> answers =
        Stream.generate(() -> service.answer("mine", request)).limit(17).toList();

    assertThat(answers.get(16).join()).contains("the service is busy");
    looked.complete(null);
    assertThat(answers.get(0).join()).contains("could take it once free");
    assertThat(service.answer("mine", request).join()).contains("could take it once free");
  }
}
