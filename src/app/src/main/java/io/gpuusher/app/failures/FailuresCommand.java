package io.gpuusher.app.failures;

import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpuusher.app.cli.ConfigOption;
import io.gpuusher.app.cli.Exit;
import io.gpuusher.app.cli.Notes;
import io.gpuusher.app.cli.OutputOption;
import io.gpuusher.app.cli.Runtimes;
import io.gpuusher.app.config.Settings;
import io.gpuusher.cluster.decode.LessonsJson;
import io.gpuusher.controllers.failure.LessonStore;
import io.gpuusher.core.failure.Lesson;
import io.gpuusher.core.text.Text;
import io.gpuusher.core.text.Words;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Json;
import java.io.PrintWriter;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Implements {@code usher failures}, which lists or deletes the lessons that the service has
 * learned from failed GPU containers.
 */
@Command(
    name = "failures",
    description = "Lists the rules that Usher has learned from failed pods, or forgets one.",
    footer = {
      "",
      "Examples:",
      "  usher failures",
      "  usher failures --forget 3fa9c1d27e",
      "",
      "Exit status: 0 fine, 2 bad input or a store that cannot be read."
    })
public final class FailuresCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;
  @Mixin private ConfigOption config = new ConfigOption();
  @Mixin private OutputOption output = new OutputOption();

  @Option(
      names = "--forget",
      paramLabel = "ID",
      description = "Forget this lesson, so that pods may try again.")
  private @Nullable String forget;

  @Override
  public Integer call() {

    PrintWriter out = spec.commandLine().getOut();
    try (KubernetesClient client = config.connect(Runtimes.small())) {
      Settings settings = config.settings(client, new Notes(spec));
      var store = new LessonStore(client, settings.namespace(client));
      if (forget != null) {
        String id = Text.fold(forget);
        if (!store.update(all -> all.stream().filter(it -> !it.id().equals(id)).toList())) {
          throw new BadInput(
              "--forget: no lesson in the namespace "
                  + store.namespace()
                  + " has the ID "
                  + Text.quote(forget)
                  + "; usher failures lists them");
        }
        out.println(output.isJson() ? Json.object().put("forgotten", id) : "Forgot " + id + ".");
      } else if (output.isJson()) {
        out.println(json(store.read()).toPrettyString());
      } else {
        print(store.read(), store.namespace(), out);
      }
    }
    return Exit.FINE;
  }

  private static ObjectNode json(List<Lesson> lessons) {
    ObjectNode root = Json.object();
    ArrayNode list = root.putArray("lessons");
    for (Lesson lesson : lessons) {
      list.addObject()
          .put("id", lesson.id())
          .put("blame", Words.of(lesson.cause().blame()))
          .put("fix", lesson.cause().fix())
          .put("effect", effectOf(lesson))
          .put("lift", lesson.howToLift())
          .setAll(LessonsJson.toJson(lesson));
    }
    return root;
  }

  private static void print(List<Lesson> lessons, String namespace, PrintWriter out) {
    if (lessons.isEmpty()) {
      out.println("The store in the namespace " + namespace + " holds no lesson.");
    }
    for (Lesson lesson : lessons) {
      Lesson.Witness witness = lesson.witness();
      String whom =
          switch (lesson.scope()) {
            case CONTAINER -> "this container of " + witness.image() + " in " + lesson.namespace();
            case NAMESPACE -> "the GPU pods of " + lesson.namespace();
            case CLUSTER -> "all GPU pods";
          };
      out.println(lesson.id() + "  " + lesson.cause().name() + " on " + lesson.where());
      out.println("  what:  " + lesson.cause().what());
      out.println(
          "  for:   "
              + (lesson.suspended() ? "nobody, since too many nodes seem to have it" : whom));
      out.println("  does:  " + effectOf(lesson));
      out.println("  from:  " + lesson.namespace() + "/" + witness.pod() + " at " + witness.time());
      out.println("  fix:   " + lesson.cause().fix());
      out.println("  lift:  " + lesson.howToLift());
    }
  }

  private static String effectOf(Lesson lesson) {
    if (!lesson.isInForce()) {
      return "nothing";
    }
    return lesson.refuses() ? "refuse" : "doubt";
  }
}
