package io.gpuusher.cluster.decode;

import io.gpuusher.core.node.CardUse;
import io.gpuusher.core.node.UseReport;
import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes and reads the keys about use in one entry of the Node annotation {@code
 * gpu-usher.io/devices}. The agent and the service share this class, and the event stream stores a
 * pod's last figures in the same form.
 */
public final class UseJson {
  private static final int MAX_HOLDER = 320;

  /** A cap on figures that is far above any real one, so that sums cannot overflow. */
  private static final long MOST = 1L << 32;

  private UseJson() {}

  /**
   * Reads the keys about use. If one is malformed, the use counts as unknown. It is no error,
   * because the same entry also reports the card's health, which must not be lost with it.
   */
  public static UseReport read(Field device) {
    try {
      Field previous = device.get("previous");
      return new UseReport(
          Stream.of("peakMemoryMiB", "idleSince", "idleSeconds")
                  .anyMatch(key -> device.get(key).isPresent())
              ? readCard(device)
              : null,
          holder(device.get("claimedBy")),
          holder(previous.get("holder")),
          figure(previous.get("peakMemoryMiB")));
    } catch (BadInput e) {
      return UseReport.NONE;
    }
  }

  /** Reads what {@link #writeCard} wrote, or throws {@link BadInput}. */
  public static CardUse readCard(Field device) {
    return new CardUse(
        figure(device.get("peakMemoryMiB")),
        device.get("peakProvisional").bool(false),
        device.get("startMissed").bool(false),
        device.get("idleSince").instant(),
        device.get("idleSeenAt").instant(),
        figure(device.get("idleSeconds")));
  }

  public static void write(UseReport report, ObjectNode device) {
    if (report.current() != null) {
      writeCard(report.current(), device);
    }
    if (!report.claimedBy().isEmpty()) {
      device.put("claimedBy", report.claimedBy());
    }
    if (!report.previousHolder().isEmpty()) {
      device
          .putObject("previous")
          .put("holder", report.previousHolder())
          .put("peakMemoryMiB", report.previousPeakMiB());
    }
  }

  /** Adds a card's figures. {@code idleSeconds} is always written, to show that it is measured. */
  public static void writeCard(CardUse use, ObjectNode device) {
    if (use.peakMemoryMiB() > 0) {
      device.put("peakMemoryMiB", use.peakMemoryMiB());
    }
    if (use.peakProvisional()) {
      device.put("peakProvisional", true);
    }
    if (use.startMissed()) {
      device.put("startMissed", true);
    }
    if (use.idleSince() != null) {
      device.put("idleSince", use.idleSince().toString());
    }
    if (use.idleSeenAt() != null) {
      device.put("idleSeenAt", use.idleSeenAt().toString());
    }
    device.put("idleSeconds", use.idleSeconds());
  }

  private static String holder(Field field) {
    return field.isPresent() ? Text.plain(field.text(), MAX_HOLDER) : "";
  }

  private static long figure(Field field) {
    long value = field.integer(0);
    if (value < 0 || value > MOST) {
      throw field.bad("expected 0 to " + MOST);
    }
    return value;
  }
}
