package io.gpuusher.app.config;

import io.gpuusher.core.scheduling.cache.WaitBudget;
import io.gpuusher.core.text.Spelling;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts the Helm chart's values into the service's settings, so that {@code --config} also
 * accepts a values file. This class mirrors the chart's {@code _config.tpl} for the settings that
 * commands use, so the two have to change together.
 */
final class ChartValues {
  static final List<String> KEYS =
      List.of(
          ("global image imagePullSecrets fullnameOverride replicas config "
                  + "registryCredentialsSecret registryCaSecret hubTokenSecret readConfigMaps registryCredentialHelpers runtimeClass webhook "
                  + "tls scheduler kafka agent monitoring networkPolicy disruptionBudget "
                  + "priorityClassName resources hostNetwork ports podSecurityContext securityContext"
                  + " topologySpreadConstraints nodeSelector affinity tolerations podLabels "
                  + "podAnnotations serviceAccountAnnotations extraEnv extraVolumes extraVolumeMounts")
              .split(" ", -1));

  /**
   * Paths that identify a values file. A settings file would not have them, even through a typo.
   */
  private static final List<String> SIGNS =
      List.of(
          "/config",
          "/image/repository",
          "/replicas",
          "/scheduler/mode",
          "/scheduler/bundled",
          "/runtimeClass/name",
          "/runtimeClass/create",
          "/webhook/failurePolicy",
          "/kafka/bootstrapServers",
          "/agent",
          "/tls/source",
          "/monitoring",
          "/webhook/excludedNamespaces",
          "/networkPolicy",
          "/resources/limits",
          "/registryCredentialsSecret",
          "/registryCredentialHelpers",
          "/registryCaSecret",
          "/hubTokenSecret",
          "/extraEnv");

  private ChartValues() {}

  static boolean areIn(Field document) {
    return SIGNS.stream().anyMatch(sign -> !document.node().at(sign).isMissingNode());
  }

  /**
   * Returns the settings that the chart would render from these values, or throws {@link BadInput}.
   *
   * @param installed the installed release's settings, which supply what depends on the release's
   *     name and namespace
   */
  static Field settings(Field values, JsonNode installed) {
    for (String key : values.keys()) {
      if (!KEYS.contains(key)) {
        throw values
            .get(key)
            .bad(
                "is none of the chart's values, whose settings go under config"
                    + Spelling.hint(key, KEYS));
      }
    }
    if (values.get("config").keys().isEmpty()) {
      ((ObjectNode) values.node()).putObject("config");
    }
    var config = (ObjectNode) values.get("config").node();
    copy(installed.path("namespace"), config, "namespace");
    copy(values.get("runtimeClass").get("name").node(), config, "runtimeClass");
    scheduler(values, installed, config);
    if (!values.get("readConfigMaps").bool(true)) {
      config.put("readConfigMaps", false);
    }
    if (!values.get("registryCredentialsSecret").text().isEmpty()) {
      section(values, "images").put("credentialsFile", "/etc/usher/registry/config.json");
    }
    Field kafka = values.get("kafka");
    if (!kafka.get("bootstrapServers").text().isEmpty()) {
      ObjectNode events = section(values, "events");
      copy(kafka.get("topic").node(), events, "topic");
      events.putObject("kafka").put("bootstrap.servers", kafka.get("bootstrapServers").text());
    }
    return values.get("config");
  }

  private static void scheduler(Field values, JsonNode installed, ObjectNode config) {
    Field scheduler = values.get("scheduler");
    switch (scheduler.get("mode").text()) {
      case "", "bundled" -> {
        config.put(
            "schedulerName", scheduler.get("bundled").get("name").node().asString("gpu-usher"));
        copy(installed.path("schedulerLease"), config, "schedulerLease");
        config.putIfAbsent(
            "routePodsWithClaims",
            BooleanNode.valueOf(installed.path("routePodsWithClaims").asBoolean(true)));
        ObjectNode extender = section(values, "extender");
        extender.putIfAbsent("alwaysPack", BooleanNode.TRUE);
        if (scheduler.get("httpTimeout").text().isEmpty() && !extender.has("maxWaitMillis")) {
          extender.put("maxWaitMillis", WaitBudget.IN_ALL_MILLIS);
        }
      }
      case "none" -> config.putIfAbsent("extenderSchedulers", Json.array());
      case "external" -> {}
      default -> throw scheduler.get("mode").bad("expected bundled, external or none");
    }
  }

  private static ObjectNode section(Field values, String key) {
    var config = (ObjectNode) values.get("config").node();
    return values.get("config").get(key).keys().isEmpty()
        ? config.putObject(key)
        : config.withObjectProperty(key);
  }

  private static void copy(JsonNode value, ObjectNode into, String key) {
    if (!value.isMissingNode()) {
      into.set(key, value);
    }
  }
}
