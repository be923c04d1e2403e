package dev.resilience.load;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** An SVG image: a grid of small charts over the seconds of a run, each with one figure for the surge in it. */
public final class Chart {
    private static final int WIDTH = 960;
    private static final int LEFT = 236;
    private static final int TOP = 126;
    private static final int GAP = 22;
    private static final String INK = "#1f2933";
    private static final String FAINT = "#616e7c";

    private record Band(String label, String colour, List<Outcome> outcomes) {}

    private static final List<Band> BANDS = List.of(
            new Band("answered", "#2a9d8f", List.of(Outcome.SERVED)),
            new Band("answered by a fallback", "#f2c14e", List.of(Outcome.DEGRADED)),
            new Band("refused", "#c5ced8", List.of(Outcome.REFUSED)),
            new Band(
                    "no answer in time, or an error",
                    "#c8372d",
                    List.of(Outcome.LATE, Outcome.FAILED, Outcome.UNSENT)));

    private record Row(String label, String note, List<Slice> cells) {}

    private record Box(double x, double y, double width, double height) {}

    private interface Painter {
        /** Draws one cell, and returns its figure. */
        String paint(StringBuilder svg, Slice cell, Box box);
    }

    private final int surgeFrom;
    private final int surgeTo;
    private final int seconds;
    private final List<String> columns;
    private final List<Row> rows = new ArrayList<>();

    public Chart(int surgeFrom, int surgeTo, int seconds, List<String> columns) {
        this.surgeFrom = surgeFrom;
        this.surgeTo = surgeTo;
        this.seconds = seconds;
        this.columns = columns;
    }

    public void row(String label, String note, List<Slice> cells) {
        rows.add(new Row(label, note, cells));
    }

    /** Each second's visits, as shares by outcome. */
    public String outcomes(String title, String subtitle) {
        return draw(title, subtitle, BANDS, (svg, cell, box) -> {
            double step = box.width / seconds;
            for (int second = 0; second < seconds; second++) {
                Slice slice = cell.between(second, second + 1);
                double y = box.y + box.height;
                for (Band band : BANDS) {
                    double height = box.height * slice.percent(band.outcomes.toArray(Outcome[]::new)) / 100;
                    if (height > 0) {
                        y -= height;
                        rect(svg, new Box(box.x + second * step, y, step, height), band.colour);
                    }
                }
            }
            Slice surge = cell.between(surgeFrom, surgeTo);
            String full = percent(surge.percent(Outcome.SERVED));
            return surge.percent(Outcome.DEGRADED) < 1
                    ? percent(surge.answered()) + " answered"
                    : full + " in full, " + percent(surge.percent(Outcome.DEGRADED)) + " by a fallback";
        });
    }

    /** Each second's median and 99th percentile, on a scale from 1 ms to the timeout of 1 s. */
    public String latency(String title, String subtitle) {
        List<Band> lines =
                List.of(new Band("median", "#2a9d8f", List.of()), new Band("99th percentile", "#5b4b9e", List.of()));
        return draw(title, subtitle, lines, (svg, cell, box) -> {
            for (int power = 1; power < 3; power++) {
                double y = box.y + box.height * (1 - power / 3.0);
                rect(svg, new Box(box.x, y, box.width, 1), "#dde3e9");
                text(svg, box.x + box.width + 3, y + 3, 9, FAINT, "", power == 1 ? "10" : "100");
            }
            for (Band line : lines) {
                svg.append("<polyline fill='none' stroke-width='2' stroke='" + line.colour + "' points='");
                for (int second = 0; second < seconds; second++) {
                    double millis = waited(cell.between(second, second + 1), line.equals(lines.get(0)) ? 50 : 99);
                    if (!Double.isNaN(millis)) {
                        double level = Math.log10(Math.max(1, Math.min(1000, millis))) / 3;
                        svg.append(format(
                                "%.1f,%.1f ",
                                box.x + (second + 0.5) * box.width / seconds, box.y + box.height * (1 - level)));
                    }
                }
                svg.append("'/>\n");
            }
            double p99 = waited(cell.between(surgeFrom, surgeTo), 99);
            return p99 >= 1000 ? "p99 over 1 s" : format("p99 %.0f ms", p99);
        });
    }

    private static double waited(Slice slice, double percentile) {
        return slice.millis(percentile, Outcome.SERVED, Outcome.DEGRADED, Outcome.LATE);
    }

    private String draw(String title, String subtitle, List<Band> legend, Painter painter) {
        int rowHeight = rows.size() > 5 ? 62 : 88;
        int height = TOP + rows.size() * rowHeight + 30;
        double width = (WIDTH - LEFT - 24.0 + GAP) / columns.size() - GAP;
        StringBuilder svg = new StringBuilder(format(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' role='img'"
                        + " font-family='Helvetica,Arial,sans-serif'><title>%s</title>\n",
                WIDTH, height, WIDTH, escape(title)));
        rect(svg, new Box(0, 0, WIDTH, height), "#ffffff");
        text(svg, 24, 36, 20, INK, "font-weight='bold'", title);
        text(svg, 24, 58, 13, FAINT, "", subtitle);
        double x = 24;
        for (Band band : legend) {
            rect(svg, new Box(x, 72, 12, 12), band.colour);
            text(svg, x + 17, 82, 12, INK, "", band.label);
            x += 44 + 5.6 * band.label.length();
        }
        for (int c = 0; c < columns.size(); c++) {
            x = LEFT + c * (width + GAP);
            text(svg, x, TOP - 8, 15, INK, "font-weight='bold'", columns.get(c));
            for (int r = 0; r < rows.size(); r++) {
                Box box = new Box(x, TOP + r * rowHeight + 20, width, rowHeight - 24);
                rect(svg, box, "#f5f7fa");
                String figure = painter.paint(svg, rows.get(r).cells.get(c), box);
                double middle = x + width * (surgeFrom + surgeTo) / 2 / seconds;
                text(svg, middle, box.y - 5, 12, INK, "text-anchor='middle'", figure);
                for (int edge : List.of(surgeFrom, surgeTo)) {
                    rect(svg, new Box(x + width * edge / seconds - 0.5, box.y, 1, box.height + 3), INK);
                }
            }
            axis(svg, new Box(x, TOP + rows.size() * rowHeight + 12, width, 0));
        }
        IntStream.range(0, rows.size()).forEach(r -> {
            double middle = TOP + r * rowHeight + 8 + rowHeight / 2.0;
            text(svg, 24, middle - 2, 14, INK, "font-weight='bold'", rows.get(r).label);
            text(svg, 24, middle + 14, 12, FAINT, "", rows.get(r).note);
        });
        return svg.append("</svg>\n").toString();
    }

    private void axis(StringBuilder svg, Box box) {
        double step = box.width / seconds;
        text(svg, box.x + step * surgeFrom / 2, box.y, 11, FAINT, "text-anchor='middle'", "calm");
        String surge = "surge, " + (surgeTo - surgeFrom) + " s";
        text(svg, box.x + step * (surgeFrom + surgeTo) / 2, box.y, 11, INK, "text-anchor='middle'", surge);
        text(svg, box.x + step * (surgeTo + seconds) / 2, box.y, 11, FAINT, "text-anchor='middle'", "calm");
    }

    /** Rounds down, so that 100% means every one. */
    public static String percent(double value) {
        return value == 100 || value == 0 ? format("%.0f%%", value) : format("%.1f%%", Math.floor(value * 10) / 10);
    }

    private static void rect(StringBuilder svg, Box box, String colour) {
        svg.append(format(
                "<rect x='%.2f' y='%.2f' width='%.2f' height='%.2f' fill='%s' shape-rendering='crispEdges'/>\n",
                box.x, box.y, box.width, box.height, colour));
    }

    private static void text(
            StringBuilder svg, double x, double y, int size, String colour, String attributes, String text) {
        svg.append(format(
                "<text x='%.1f' y='%.1f' font-size='%d' fill='%s' %s>%s</text>\n",
                x, y, size, colour, attributes, escape(text)));
    }

    public static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;");
    }

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be this module's only dependency.
    private static String format(String pattern, Object... values) {
        return String.format(Locale.ROOT, pattern, values);
    }
}
