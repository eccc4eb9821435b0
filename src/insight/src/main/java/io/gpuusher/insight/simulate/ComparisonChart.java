package io.gpuusher.insight.simulate;

import io.gpuusher.core.text.Words;

/**
 * Draws a {@link Comparison} as an SVG bar chart. No text from the user's input reaches the chart,
 * so nothing needs escaping.
 */
public final class ComparisonChart {
  private static final int WIDTH = 720;
  private static final int LEFT = 120;
  private static final int FULL_BAR = 530;
  private static final int ROW = 26;

  private final StringBuilder body = new StringBuilder();
  private int y = 30;

  private ComparisonChart(Comparison comparison) {
    text(16, "font-size=\"17\" font-weight=\"bold\"", "GPUs allocated");
    y += 20;
    text(16, "fill=\"#57606a\"", ComparisonReport.heading(comparison));
    for (Scenario scenario : comparison.scenarios()) {
      y += ROW + 10;
      text(16, "font-weight=\"bold\"", Words.of(scenario));
      comparison.in(scenario).forEach(this::bar);
    }
  }

  public static String svg(Comparison comparison) {
    var chart = new ComparisonChart(comparison);
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" \
        role="img" font-family="sans-serif" font-size="13" fill="#1f2328">
        <title>GPUs allocated under each policy</title>
        <rect width="%1$d" height="%2$d" fill="#fff"/>
        %3$s</svg>
        """
        .formatted(WIDTH, chart.y + ROW, chart.body);
  }

  /**
   * Draws one policy's bar. The scale starts at zero, and the pale remainder is the share of GPUs
   * that stay idle.
   */
  private void bar(Comparison.Result result) {
    y += ROW;
    boolean ours = result.policy() == Policy.USHER;
    String weight = ours ? " font-weight=\"bold\"" : "";
    double share = result.outcome().allocated();
    text(LEFT - 10, "text-anchor=\"end\"" + weight, Words.of(result.policy()));
    rectangle(FULL_BAR, "#eaeef2");
    rectangle(Math.round(FULL_BAR * share), ours ? "#1a7f37" : "#8c959f");
    text(LEFT + FULL_BAR + 8, weight.strip(), ComparisonReport.percent(share));
  }

  private void rectangle(long width, String colour) {
    body.append(
        "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"18\" fill=\"%s\"/>\n"
            .formatted(LEFT, y - 14, width, colour));
  }

  private void text(int x, String style, String words) {
    body.append("<text x=\"%d\" y=\"%d\" %s>%s</text>\n".formatted(x, y, style, words));
  }
}
