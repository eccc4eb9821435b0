package io.gpuusher.agent;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import io.gpuusher.core.pod.GpuResources;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Decodes the kubelet's {@code ListPodResourcesResponse}. The field numbers are those of <a
 * href="https://github.com/kubernetes/kubelet/blob/master/pkg/apis/podresources/v1/api.proto">api.proto</a>.
 */
final class PodResources {
  private static final int RESPONSE_PODS = 1;
  private static final int POD_NAME = 1;
  private static final int POD_NAMESPACE = 2;
  private static final int POD_CONTAINERS = 3;
  private static final int CONTAINER_DEVICES = 2;
  private static final int CONTAINER_CLAIMS = 5;
  private static final int DEVICES_IDS = 2;
  private static final int CLAIM_DEVICES = 4;
  private static final int CLAIMED_DRIVER = 2;
  private static final int CLAIMED_NAME = 4;

  private PodResources() {}

  /**
   * Returns the allocated devices of every device plugin and of NVIDIA's DRA driver. Operators can
   * rename GPU resources, so the caller recognises a GPU by its device ID and not by its resource
   * name.
   */
  static Set<AssignedDevice> decode(byte[] response) throws InvalidProtocolBufferException {
    var assignedDevices = new HashSet<AssignedDevice>();
    for (UnknownFieldSet pod : messages(UnknownFieldSet.parseFrom(response), RESPONSE_PODS)) {
      String key = text(pod, POD_NAMESPACE) + "/" + text(pod, POD_NAME);
      for (UnknownFieldSet container : messages(pod, POD_CONTAINERS)) {
        for (UnknownFieldSet devices : messages(container, CONTAINER_DEVICES)) {
          values(devices, DEVICES_IDS)
              .forEach(id -> assignedDevices.add(new AssignedDevice(key, id.toStringUtf8())));
        }
        for (UnknownFieldSet claim : messages(container, CONTAINER_CLAIMS)) {
          for (UnknownFieldSet device : messages(claim, CLAIM_DEVICES)) {
            if (text(device, CLAIMED_DRIVER).equals(GpuResources.DRIVER)) {
              assignedDevices.add(new AssignedDevice(key, text(device, CLAIMED_NAME), true));
            }
          }
        }
      }
    }
    return Set.copyOf(assignedDevices);
  }

  private static List<UnknownFieldSet> messages(UnknownFieldSet parent, int field)
      throws InvalidProtocolBufferException {
    var messages = new ArrayList<UnknownFieldSet>();
    for (ByteString value : values(parent, field)) {
      messages.add(UnknownFieldSet.parseFrom(value));
    }
    return messages;
  }

  private static String text(UnknownFieldSet message, int field) {
    return values(message, field).stream().findFirst().map(ByteString::toStringUtf8).orElse("");
  }

  private static List<ByteString> values(UnknownFieldSet message, int field) {
    return message.getField(field).getLengthDelimitedList();
  }
}
