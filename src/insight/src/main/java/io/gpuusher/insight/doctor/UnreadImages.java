package io.gpuusher.insight.doctor;

import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.pod.Pod;
import io.gpuusher.core.workload.image.ImageRef;
import io.gpuusher.core.workload.model.ModelHub;
import io.gpuusher.core.workload.model.ModelRef;
import io.gpuusher.insight.doctor.Finding.Code;
import io.gpuusher.insight.doctor.Finding.Severity;
import io.gpuusher.registry.image.ImageLookups;

/**
 * The doctor's checks for images and models whose metadata could not be read from a registry or the
 * model hub. The needs of their pods may be incomplete.
 */
record UnreadImages(NeedsResolver resolver, ImageLookups lookups, FindingCollector findings) {
  void images(Pod pod) {
    for (ImageRef image : NeedsResolver.imagesOf(pod)) {
      lookups
          .failure(image)
          .ifPresent(
              why ->
                  findings.add(
                      Code.IMAGE_UNREADABLE,
                      Severity.WARNING,
                      pod,
                      "the image " + image + ", which could not be read: " + why,
                      "set images.credentialsFile or images.mirrors, or state its needs in images.rules"));
    }
  }

  void registries(Pod pod) {
    for (ImageRef image : NeedsResolver.imagesOf(pod)) {
      lookups
          .missingSettings(image)
          .ifPresent(
              values ->
                  findings.add(
                      Code.REGISTRY_NOT_READ,
                      Severity.WARNING,
                      pod,
                      "an image at "
                          + image.registry()
                          + " that the service does not read, so only its tag counts",
                      "set the chart's " + values));
    }
  }

  void models(Pod pod) {
    ModelHub hub = resolver.models().hub();
    if (hub.equals(ModelHub.NONE)) {
      return;
    }
    for (ModelRef model : resolver.modelsOf(pod)) {
      hub.failure(model)
          .ifPresent(
              why ->
                  findings.add(
                      Code.MODEL_UNREADABLE,
                      Severity.WARNING,
                      pod,
                      "the model "
                          + model.repository()
                          + ", about which the model hub gave no answer: "
                          + why,
                      "check models.hub and models.tokenFile, or state its weights in models.rules"));
    }
  }
}
