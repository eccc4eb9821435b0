package io.gpuusher.events.read;

import io.gpuusher.core.text.Text;
import io.gpuusher.format.json.BadInput;
import io.gpuusher.format.json.Field;
import io.gpuusher.format.yaml.Document;
import io.gpuusher.format.yaml.Documents;
import io.gpuusher.format.yaml.TextFiles;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The file given to {@code --prices}.
 *
 * @param prices the price of one unit for one hour, by each name as it was written
 */
public record PriceFile(Map<String, BigDecimal> prices) {
  private static final Pattern PLAIN = Pattern.compile("\\d{1,12}(\\.\\d{0,12})?|\\.\\d{1,12}");
  private static final String FORM = "expected lines such as NVIDIA-A100-SXM4-80GB: 2.50";

  /**
   * Parses a YAML or JSON map.
   *
   * @throws BadInput if the content is invalid; the caller adds the file's name
   */
  public static PriceFile parse(byte[] file) {
    Map<String, BigDecimal> prices = new LinkedHashMap<>();
    Set<String> spellings = new HashSet<>();
    for (Document document : Documents.parse(TextFiles.decode(file))) {
      Field root = document.root();
      if (!root.node().isObject()) {
        throw new BadInput(FORM);
      }
      if (!document.repeatedKeys().isEmpty()) {
        throw new BadInput(String.join("; ", document.repeatedKeys().values()));
      }
      for (String name : root.keys()) {
        prices.put(name, priceIn(root.get(name)));
        if (!spellings.add(PriceName.fold(name))) {
          throw root.get(name).bad("has a price already, under another spelling");
        }
      }
    }
    if (prices.isEmpty()) {
      throw new BadInput("it has no prices; " + FORM);
    }
    return new PriceFile(prices);
  }

  private static BigDecimal priceIn(Field price) {
    if (!price.node().isValueNode()) {
      throw price.bad(FORM);
    }
    String text = price.node().isNumber() ? decimal(price.text()) : price.text().strip();
    if (!PLAIN.matcher(text).matches()) {
      throw price.bad(
          "expected a price such as 2.50, with a point and no currency or sign, found "
              + Text.quote(price.text()));
    }
    return new BigDecimal(text);
  }

  /**
   * Reads a number from its written digits, since YAML would take {@code 010} for octal 8. Returns
   * empty text for a number in another base, or with too many digits.
   */
  private static String decimal(String written) {
    try {
      var number = new BigDecimal(written.replace("_", ""));
      return Math.abs(number.scale()) > 30
          ? ""
          : number.setScale(12, RoundingMode.HALF_UP).toPlainString();
    } catch (NumberFormatException e) {
      return "";
    }
  }
}
