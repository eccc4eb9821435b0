package io.gpuusher.app.events;

import static java.util.Objects.requireNonNullElse;

import io.gpuusher.core.text.Text;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * Parses a time on the command line, which begins with the year. Omitted parts default to the start
 * of the month, day or minute, and the zone defaults to UTC.
 */
final class TimeArgument implements ITypeConverter<Instant> {
  private static final Pattern FORM =
      Pattern.compile(
          "(?i)(?<year>\\d{4})(?:[-/.](?<month>\\d\\d?)(?:[-/.](?<day>\\d\\d?))?|(?<mm>\\d\\d)(?<dd>\\d\\d))"
              + "(?:(?:T|\\s+)(?<hour>\\d\\d?):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?<part>\\.\\d{1,9})?)?"
              + "\\s*(?<offset>[+-]\\d\\d(?::?\\d\\d)?)?)?\\s*(?:Z|UTC|GMT)?");

  @Override
  public Instant convert(String text) {
    Matcher time = FORM.matcher(text.strip());
    if (!time.matches()) {
      throw new TypeConversionException(
          Text.quote(text) + " is not like 2026-03-01 or 2026-03-01T12:00:00Z");
    }
    try {
      return LocalDateTime.of(
              number(time, "year", 0),
              number(time, "month", number(time, "mm", 1)),
              number(time, "day", number(time, "dd", 1)),
              number(time, "hour", 0),
              number(time, "minute", 0),
              number(time, "second", 0),
              new BigDecimal(requireNonNullElse(time.group("part"), "0"))
                  .movePointRight(9)
                  .intValue())
          .toInstant(ZoneOffset.of(requireNonNullElse(time.group("offset"), "Z")));
    } catch (DateTimeException e) {
      throw new TypeConversionException(Text.quote(text) + ": " + e.getMessage());
    }
  }

  private static int number(Matcher time, String part, int absent) {
    String digits = time.group(part);
    return digits == null ? absent : Integer.parseInt(digits);
  }
}
