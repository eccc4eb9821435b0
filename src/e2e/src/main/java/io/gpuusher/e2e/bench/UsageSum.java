package io.gpuusher.e2e.bench;

import io.gpuusher.e2e.stage.Usher;
import io.gpuusher.sandbox.Command;
import io.gpuusher.sandbox.Kafka;
import io.gpuusher.sandbox.Sandbox;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Times {@code usher events --usage} over a long topic, in a small heap. */
final class UsageSum {
  private static final String TOPIC = "usage";
  private static final String EVENT =
      """
      {"specversion":"1.0","id":"%1$s:io.gpuusher.pod.%2$s.v1","source":"/clusters/bench",\
      "type":"io.gpuusher.pod.%2$s.v1","subject":"ns-%4$d/pod-%3$d","time":"2026-03-01T12:01:00Z",\
      "datacontenttype":"application/json","data":{"pod":{"namespace":"ns-%4$d","name":"pod-%3$d",\
      "uid":"%1$s"},"gpus":1,"resource":"nvidia.com/gpu","resources":{"nvidia.com/gpu":1},\
      "owner":{"kind":"Job","name":"job-%3$d","uid":"%1$s"},"workload":{"kind":"Job","name":"job-%3$d"},\
      "labels":{"team":"team-%4$d"},"sharing":"none","node":"gpu-%4$d","model":"Tesla-T4",\
      "driver":"550.54.15","placedAt":"2026-03-01T12:00:00Z","releasedAt":"2026-03-01T12:01:00Z",\
      "gpuSeconds":60,"outcome":"succeeded","estimated":false,"reconstructed":false}}""";

  private UsageSum() {}

  static Report measure(Sizes sizes) {
    try (var sandbox = new Sandbox()) {
      Kafka kafka = sandbox.startKafka();
      int pods = sizes.events / 2;
      Rounds.progress("writing %,d events".formatted(2 * pods));
      write(kafka, pods);
      var report =
          new Report("--usage over %,d events in a heap of 256 MiB, seconds".formatted(2 * pods));
      for (String by : List.of("namespace,model,resource,sharing", "workload")) {
        report.row("--by " + by, seconds(kafka, by, pods));
      }
      return report;
    }
  }

  /**
   * Fills the topic. Every pod is a workload of its own, which is the worst case for {@code --by
   * workload}.
   */
  private static void write(Kafka kafka, int pods) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", kafka.bootstrapServers(), "batch.size", 500_000, "linger.ms", 50);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (int pod = 0; pod < pods; pod++) {
        String uid = new UUID(pod, pod).toString();
        for (String verb : List.of("placed", "released")) {
          var unused =
              producer.send(
                  new ProducerRecord<>(TOPIC, uid, EVENT.formatted(uid, verb, pod, pod % 200)));
        }
      }
    }
  }

  private static double seconds(Kafka kafka, String by, int pods) {
    long began = System.nanoTime();
    String csv =
        Command.java("-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-jar", Usher.jar())
            .with(
                "events",
                "-b",
                kafka.bootstrapServers(),
                "--topic",
                TOPIC,
                "--usage",
                "--by",
                by,
                "-o",
                "csv")
            .run(Duration.ofMinutes(10))
            .orThrow();
    double seconds = (System.nanoTime() - began) / 1e9;
    long sum =
        csv.lines()
            .skip(1)
            .mapToLong(line -> Long.parseLong(line.substring(line.lastIndexOf(',') + 1)))
            .sum();
    if (sum != 60L * pods) {
      throw new IllegalStateException("the report sums " + sum + " GPU seconds, not " + 60L * pods);
    }
    return seconds;
  }
}
