package io.gpuusher.format.json;

import io.fabric8.kubernetes.api.model.Quantity;
import io.gpuusher.core.text.Text;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;

/**
 * A value in a JSON or YAML tree, together with its path. The decoders read their input through
 * this class. An absent or null value reads as empty, and a value of the wrong type throws {@link
 * BadInput} with its path and, if known, its line.
 */
public final class Field {
  private static final long BYTES_PER_VALUE = 128;

  /**
   * The largest quantity, to which higher values are clamped. It is far above any real machine, and
   * low enough that sums over a pod or a node cannot overflow.
   */
  private static final BigDecimal MOST = BigDecimal.valueOf(1L << 46);

  /**
   * A quantity with a bounded length and exponent. fabric8's parser would try to compute a value
   * such as 1e999999999.
   */
  private static final Pattern MODEST_QUANTITY =
      Pattern.compile("[+-]?(?=\\.?\\d)[\\d.]{1,60}+(?:[a-zA-Z]{1,2}|[eE][+-]?\\d{1,2})?");

  private final JsonNode node;
  private final @Nullable Field parent;
  private final Object key;

  private Field(JsonNode node, @Nullable Field parent, Object key) {
    this.node = node;
    this.parent = parent;
    this.key = key;
  }

  public static Field root(JsonNode node) {
    return new Field(node, null, "");
  }

  public JsonNode node() {
    return node;
  }

  public boolean isPresent() {
    return !node.isMissingNode() && !node.isNull();
  }

  public Field required() {
    if (!isPresent()) {
      throw bad("is missing");
    }
    return this;
  }

  public Field get(String name) {
    expect(node.isObject(), "an object");
    return new Field(node.path(name), this, name);
  }

  public Field item(int index) {
    return new Field(node.path(index), this, index);
  }

  public List<Field> items() {
    expect(node.isArray(), "a list");
    List<Field> items = new ArrayList<>(node.size());
    for (int i = 0; i < node.size(); i++) {
      items.add(item(i));
    }
    return items;
  }

  public <T> List<T> map(Function<Field, T> read) {
    List<T> values = new ArrayList<>(node.size());
    for (Field item : items()) {
      values.add(read.apply(item));
    }
    return List.copyOf(values);
  }

  public Collection<String> keys() {
    expect(node.isObject(), "an object");
    return node.propertyNames();
  }

  /**
   * Returns any scalar as the text with which it was written, or empty text if the value is absent.
   */
  public String text() {
    expect(node.isValueNode(), "text");
    return isPresent() ? node.asString() : "";
  }

  public Map<String, String> textMap() {
    Map<String, String> map = new HashMap<>();
    keys().forEach(name -> map.put(name, get(name).text()));
    return map;
  }

  public long integer(long fallback) {
    expect(node.isNumber() && node.canConvertToLong(), "a whole number");
    return isPresent() ? node.longValue() : fallback;
  }

  public boolean bool(boolean fallback) {
    expect(node.isBoolean(), "true or false");
    return isPresent() ? node.booleanValue() : fallback;
  }

  public @Nullable Instant instant() {
    try {
      return isPresent() ? OffsetDateTime.parse(text()).toInstant() : null;
    } catch (DateTimeException e) {
      throw bad("expected a time such as 2030-01-31T12:00:00Z, found " + found());
    }
  }

  /** Reads a Kubernetes quantity, rounded up to whole units as Kubernetes does. */
  public long units() {
    return roundedUp(quantity());
  }

  public long millis() {
    return roundedUp(quantity().scaleByPowerOfTen(3));
  }

  /** Reads a quantity that must be a whole number, such as a count of GPUs. */
  public long count() {
    long units = units();
    if (quantity().min(MOST).compareTo(BigDecimal.valueOf(units)) != 0) {
      throw bad("expected a whole number, as Kubernetes does, found " + found());
    }
    return units;
  }

  private BigDecimal quantity() {
    if (!isPresent() || node.isNumber()) {
      return node.decimalValue(BigDecimal.ZERO);
    }
    String text = text().strip();
    try {
      if (MODEST_QUANTITY.matcher(text).matches()) {
        return Quantity.getAmountInBytes(new Quantity(text));
      }
    } catch (IllegalArgumentException | ArithmeticException e) {
      // The error below says what was expected.
    }
    throw bad("expected a quantity such as 1, 500m or 16Gi, found " + found());
  }

  private static long roundedUp(BigDecimal value) {
    return value.max(BigDecimal.ZERO).min(MOST).setScale(0, RoundingMode.CEILING).longValue();
  }

  /** Estimates the heap that this value takes, whether as a tree or decoded into records. */
  public long heapBytes() {
    return heapBytes(node);
  }

  private static long heapBytes(JsonNode value) {
    long bytes = BYTES_PER_VALUE + (value.isString() ? value.stringValue().length() : 0);
    if (value.isObject()) {
      for (Map.Entry<String, JsonNode> property : value.properties()) {
        bytes += property.getKey().length() + heapBytes(property.getValue());
      }
    } else {
      for (int at = 0; at < value.size(); at++) {
        bytes += heapBytes(value.get(at));
      }
    }
    return bytes;
  }

  /** Returns the path for messages, such as {@code spec.containers[0].name}. */
  public String path() {
    if (parent == null) {
      return "";
    }
    String before = parent.path();
    return key instanceof String name
        ? before + (before.isEmpty() ? "" : ".") + Text.plain(name, 80)
        : before + "[" + key + "]";
  }

  public JsonPointer pointer() {
    if (parent == null) {
      return JsonPointer.empty();
    }
    return key instanceof Integer index
        ? parent.pointer().appendIndex(index)
        : parent.pointer().appendProperty((String) key);
  }

  /**
   * Returns the value's line in its file, or else that of the nearest enclosing value. Zero means
   * unknown.
   */
  public int line() {
    if (parent == null) {
      return 0;
    }
    int line = parent.node instanceof Lines lines ? lines.lineOf(key) : 0;
    return line > 0 ? line : parent.line();
  }

  public BadInput bad(String problem) {
    return new BadInput(
        (line() > 0 ? "line " + line() + ": " : "")
            + (parent == null ? "the document" : path())
            + ": "
            + problem);
  }

  private void expect(boolean holds, String shape) {
    if (!holds && isPresent()) {
      throw bad("expected " + shape + ", found " + found());
    }
  }

  private String found() {
    return node.isObject() ? "an object" : node.isArray() ? "a list" : Text.quote(node.asString());
  }
}
