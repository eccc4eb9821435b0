package io.gpuusher.cluster.decode;

import io.gpuusher.core.inference.NeedsResolver;
import io.gpuusher.core.learning.FailureSettings;
import io.gpuusher.core.node.Catalogue;
import io.gpuusher.core.node.Node;
import io.gpuusher.core.node.NodeReader;
import io.gpuusher.core.pod.GpuResources;
import io.gpuusher.format.json.Field;
import java.util.List;

/**
 * The decoders that turn Kubernetes objects into core's records, set up from one configuration. The
 * service and the commands share this, so that they all read an object in the same way.
 */
public record Decoders(
    GpuResources resources,
    NodeReader nodeReader,
    NeedsResolver resolver,
    PodTracker tracker,
    FailureSettings failures) {
  public static Decoders of(GpuResources resources, NodeReader nodeReader, NeedsResolver resolver) {
    return new Decoders(
        resources, nodeReader, resolver, new PodTracker(resolver), FailureSettings.DEFAULT);
  }

  public Decoders withFailures(FailureSettings changed) {
    return new Decoders(resources, nodeReader, resolver, tracker, changed);
  }

  /** When this is false, lessons are shown but keep no pod away from a node. */
  public boolean avoidsFailures() {
    return failures.avoids();
  }

  public static Decoders defaults() {
    return of(
        GpuResources.DEFAULT, new NodeReader(Catalogue.BUILT_IN, List.of()), NeedsResolver.DEFAULT);
  }

  public PodDecoder pods() {
    return new PodDecoder(resources);
  }

  public NodeDecoder nodes() {
    return new NodeDecoder(resources);
  }

  public Node node(Field node) {
    return nodeReader.read(nodes().decode(node));
  }

  public Catalogue catalogue() {
    return nodeReader.catalogue();
  }

  public ClaimDecoder claims() {
    return new ClaimDecoder(resources);
  }
}
